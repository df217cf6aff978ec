#include <flowsign/history.h>

#include <random>

#include "naive_history.h"
#include "support/catch.h"
#include "support/samples.h"
#include "tree/history/leaf_path.h"
#include "tree/history/pruned_tree.h"

namespace flowsign::core::testing {
namespace {

std::vector<LeafRange> stub_ranges(const PrunedTree& tree) {
  std::vector<LeafRange> ranges;
  for (const PrunedTree::Stub& stub : tree.stubs()) ranges.push_back(stub.leaves);
  return ranges;
}

// The paper's version v is size v + 1.
TEST_CASE("Crosby and Wallach's figures 4 to 7") {
  HistoryTree tree = history_of(3);
  const Digest c2 = tree.root();
  const auto figure4 = PrunedTree::prune(tree, 3, {1, 2});
  CHECK(c2 == history_inner_hash(history_inner_hash(entry_hash(0), entry_hash(1)), entry_hash(2)));

  while (tree.size() < 7) tree.append(entry_hash(tree.size()));
  const Digest c6 = tree.root();
  SECTION("5: version 6 still gives C2") {
    CHECK(c6 == naive_root(0, 7));
    CHECK(tree.root(3) == c2);
  }
  SECTION("6: a path to X2 proves X3, C2, C3 and C6, and figure 4 merges into it") {
    const auto figure6 = PrunedTree::prune(tree, 7, {2, 3, 6});
    CHECK(stub_ranges(figure6) == std::vector<LeafRange>{{0, 2}, {2, 3}, {3, 4}, {4, 6}, {6, 7}});
    CHECK(figure6.root() == c6);
    CHECK(figure6.root(3) == c2);
    CHECK(figure6.root(4) == naive_root(0, 4));
    CHECK(figure6.hash({3, 4}) == entry_hash(3));
    CHECK_FALSE(figure6.hash({1, 2}));

    const auto merged = figure6.merged_with(figure4).value();
    CHECK(merged.root() == c6);
    CHECK(merged.hash({1, 2}) == entry_hash(1));
  }
  SECTION("7: the least tree proves X6, and takes no splice") {
    const auto figure7 = PrunedTree::prune(tree, 7, {6});
    CHECK(stub_ranges(figure7) == std::vector<LeafRange>{{0, 4}, {4, 6}, {6, 7}});
    CHECK(figure7.root() == c6);
    CHECK(figure7.hash({6, 7}) == entry_hash(6));
    CHECK_FALSE(figure7.root(3));
    CHECK_FALSE(figure7.merged_with(figure4));
  }
}

TEST_CASE("a path gives its root and those of its splices at every size to 300") {
  std::mt19937 random(2);
  const HistoryTree tree = history_of(300);
  for (uint64_t size = 1; size <= tree.size(); ++size) {
    const uint64_t leaf = random() % size;
    std::vector<uint64_t> splices;
    for (uint64_t at = 1 + random() % size; at <= leaf; at += 1 + random() % 40) {
      splices.push_back(at);
    }
    CAPTURE(size, leaf, splices);
    const LeafPath path{size, leaf, splices};
    REQUIRE(path.valid());
    Bytes nodes(node_count(path) * sizeof(Digest));
    write_nodes(tree, path, nodes);
    std::vector<Digest> roots(splices.size());
    REQUIRE(fold_path(path, entry_hash(leaf), nodes, roots.data()) == tree.root(size));
    for (size_t i = 0; i < splices.size(); ++i) REQUIRE(roots[i] == tree.root(splices[i]));

    Cuts cuts = splices;
    cuts.insert(cuts.end(), {leaf, leaf + 1});
    REQUIRE(PrunedTree::prune(tree, size, cuts).stubs().size() == node_count(path) + 1);
  }
}

TEST_CASE("merged trees prove what either did, unless their histories differ") {
  std::mt19937 random(3);
  const HistoryTree tree = history_of(300);
  HistoryTree other;
  other.append(entry_hash(1000));
  while (other.size() < tree.size()) other.append(entry_hash(other.size()));
  for (uint64_t size = 1; size <= tree.size(); ++size) {
    const uint64_t old_size = 1 + random() % size;
    const uint64_t leaf = random() % size;
    const uint64_t old_leaf = random() % old_size;
    CAPTURE(size, old_size, leaf, old_leaf);
    const auto newer = PrunedTree::prune(tree, size, {old_size, leaf, leaf + 1});
    const auto merged =
        newer.merged_with(PrunedTree::prune(tree, old_size, {old_leaf, old_leaf + 1})).value();
    REQUIRE(merged.root() == tree.root(size));
    REQUIRE(merged.hash(LeafRange::of_leaf(leaf)) == entry_hash(leaf));
    REQUIRE(merged.hash(LeafRange::of_leaf(old_leaf)) == entry_hash(old_leaf));
    REQUIRE_FALSE(newer.merged_with(PrunedTree::prune(other, old_size, {})));
    REQUIRE(stub_ranges(parse_pruned_tree(encode_pruned_tree(merged)).value()) ==
            stub_ranges(merged));
  }
}

TEST_CASE("the stored sample of a pruned tree opens, and nothing damaged passes for it") {
  const Bytes sample = read_sample("queue/figure6.tree");
  const HistoryTree tree = history_of(7);
  CHECK(sample == encode_pruned_tree(PrunedTree::prune(tree, 7, {2, 3, 6})));
  const auto passes = [&](ByteView bytes) {
    const auto parsed = parse_pruned_tree(bytes);
    return parsed && parsed->size() == 7 && parsed->root() == tree.root();
  };
  CHECK(passes(sample));
  for (size_t i = 0; i < sample.size(); ++i) {
    Bytes changed = sample;
    changed[i] ^= 1;
    REQUIRE_FALSE(passes(changed));
    REQUIRE_FALSE(passes(ByteView(sample).first(i)));
  }
}

TEST_CASE("pruned trees travel and merge through the C API") {
  flowsign_history* history = nullptr;
  REQUIRE(flowsign_history_new(&history) == FLOWSIGN_OK);
  std::vector<std::string> entries;
  while (entries.size() < 20) {
    const ByteView entry = bytes_of(entries.emplace_back(history_entry(entries.size())));
    REQUIRE(flowsign_history_append(history, entry.data(), entry.size()) == FLOWSIGN_OK);
  }
  const uint64_t old_leaf = 2;
  const uint64_t old_size = 11;
  flowsign_pruned_tree* older = nullptr;
  flowsign_pruned_tree* newer = nullptr;
  CHECK(flowsign_history_prune(history, 5, &old_size, 1, nullptr, 0, &older) == FLOWSIGN_INVALID);
  REQUIRE(flowsign_history_prune(history, 11, &old_leaf, 1, nullptr, 0, &older) == FLOWSIGN_OK);
  REQUIRE(flowsign_history_prune(history, 20, nullptr, 0, &old_size, 1, &newer) == FLOWSIGN_OK);

  size_t size = 0;
  CHECK(flowsign_pruned_tree_encode(older, nullptr, 0, &size) == FLOWSIGN_TOO_LARGE);
  Bytes stored(size);
  REQUIRE(flowsign_pruned_tree_encode(older, stored.data(), size, &size) == FLOWSIGN_OK);
  flowsign_pruned_tree_free(older);
  CHECK(flowsign_pruned_tree_parse(stored.data(), size - 1, &older) == FLOWSIGN_BAD_FORMAT);
  REQUIRE(flowsign_pruned_tree_parse(stored.data(), size, &older) == FLOWSIGN_OK);

  const ByteView entry = bytes_of(entries[old_leaf]);
  CHECK(flowsign_pruned_tree_check(newer, entry.data(), entry.size(), 2) == FLOWSIGN_NOT_AUTHENTIC);
  CHECK(flowsign_pruned_tree_merge(older, newer) == FLOWSIGN_NOT_AUTHENTIC);
  CHECK(flowsign_pruned_tree_merge(newer, older) == FLOWSIGN_OK);
  CHECK(flowsign_pruned_tree_check(newer, entry.data(), entry.size(), 2) == FLOWSIGN_OK);
  CHECK(flowsign_pruned_tree_size(newer) == 20);
  flowsign_hash root;
  CHECK(flowsign_pruned_tree_root(newer, 19, &root) == FLOWSIGN_INVALID);
  REQUIRE(flowsign_pruned_tree_root(newer, 20, &root) == FLOWSIGN_OK);
  CHECK(std::bit_cast<Digest>(root) == naive_root(0, 20));

  flowsign_pruned_tree_free(older);
  flowsign_pruned_tree_free(newer);
  flowsign_history_free(history);
}

}  // namespace
}  // namespace flowsign::core::testing
