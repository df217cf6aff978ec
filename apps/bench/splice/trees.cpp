// Crosby and Wallach's figures 8 to 10: the trees alone, with no signature.
#include <random>

#include "bench/harness/timing.h"
#include "bench/splice/tables.h"
#include "tree/history/leaf_path.h"

namespace flowsign::bench {
namespace {

constexpr std::array<uint64_t, 6> kTreeSizes{16, 64, 256, 4'096, 32'768, 100'000};
constexpr uint64_t kLeavesPerBatch = 8;
constexpr std::chrono::milliseconds kTreeBudget(100);

void grow_tree(core::HistoryTree& tree, uint64_t size, uint64_t batch) {
  tree.clear();
  while (tree.size() < size) {
    tree.append({static_cast<uint8_t>(tree.size())});
    if (tree.size() % batch == 0) keep(tree.root());
  }
}

// Whole batches from all over a tree's growth. A Merkle tree has only one version.
class PathSample {
 public:
  PathSample(const core::HistoryTree& tree, bool spliced) : tree_(tree) {
    std::minstd_rand random(1);
    for (Place* place = places_.begin(); place != places_.end(); place += kLeavesPerBatch) {
      const uint64_t first = 1 + random() % (tree.size() - kLeavesPerBatch);
      for (uint64_t i = 0; i < kLeavesPerBatch; ++i) {
        place[i].splice = first;
        place[i].path = {tree.size(), first + i, {}};
        if (spliced) place[i].path = {first + kLeavesPerBatch, first + i, {&place[i].splice, 1}};
      }
    }
    write();
  }
  PathSample(const PathSample&) = delete;

  double mean_bytes() const {
    size_t total = 0;
    for (const Place& place : places_) total += place.nodes.size();
    return static_cast<double>(total) / kCount;
  }
  Case writing(const std::string& name) {
    return {name, [this] { write(); }, kCount};
  }
  Case checking(const std::string& name) const {
    return {name, [this] { check(); }, kCount};
  }

 private:
  static constexpr size_t kCount = 2'048;
  struct Place {
    uint64_t splice;
    core::LeafPath path;
    core::Bytes nodes;
  };

  void write() {
    for (Place& place : places_) {
      place.nodes.resize(sizeof(core::Digest) * node_count(place.path));
      write_nodes(tree_, place.path, place.nodes);
    }
  }

  void check() const {
    core::Digest splice_root;
    for (const Place& place : places_) keep(fold_path(place.path, {}, place.nodes, &splice_root));
  }

  const core::HistoryTree& tree_;
  std::array<Place, kCount> places_;
};

}  // namespace

Table tree_building_table() {
  Table table{
      "Building a tree (Crosby and Wallach, figure 8)",
      {"leaves", "Merkle (µs)", "history (µs)", "Merkle (ns a leaf)", "history (ns a leaf)"}};
  core::HistoryTree tree;
  for (const uint64_t size : kTreeSizes) {
    const Timings ns = time_cases({{"Merkle", [&] { grow_tree(tree, size, size); }},
                                   {"history", [&] { grow_tree(tree, size, kLeavesPerBatch); }}},
                                  kTreeBudget);
    const auto leaves = static_cast<double>(size);
    table.rows.push_back({size,
                          {ns.at("Merkle") / 1e3, 1},
                          {ns.at("history") / 1e3, 1},
                          {ns.at("Merkle") / leaves, 0},
                          {ns.at("history") / leaves, 0}});
  }
  table.notes = {"From leaf hashes. A Merkle tree has one root; a history has one every 8 leaves."};
  table.plot = {"leaves", {"Merkle (µs)", "history (µs)"}, "µs", true, true};
  return table;
}

Table path_cost_table() {
  Table table{"One message's path (Crosby and Wallach, figures 9 and 10)",
              {"leaves", "Merkle make (µs)", "Merkle check (µs)", "spliced make (µs)",
               "spliced check (µs)", "Merkle (bytes)", "spliced (bytes)"}};
  core::HistoryTree tree;
  for (const uint64_t size : kTreeSizes) {
    grow_tree(tree, size, size);
    PathSample merkle(tree, false);
    PathSample spliced(tree, true);
    const auto& names = table.columns;
    const Timings ns = time_cases({merkle.writing(names[1]), merkle.checking(names[2]),
                                   spliced.writing(names[3]), spliced.checking(names[4])},
                                  kTreeBudget);
    auto& row = table.rows.emplace_back(std::vector<Cell>{size});
    for (size_t i = 1; i <= 4; ++i) row.emplace_back(ns.at(names[i]) / 1e3);
    row.insert(row.end(), {{merkle.mean_bytes(), 0}, {spliced.mean_bytes(), 0}});
  }
  table.notes = {
      "A spliced path includes its splice, and is a mean over the tree's growth at 8 "
      "leaves a batch."};
  table.plot = {"leaves", {"Merkle (bytes)", "spliced (bytes)"}, "bytes", true};
  return table;
}

}  // namespace flowsign::bench
