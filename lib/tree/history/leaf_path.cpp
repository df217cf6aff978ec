#include "tree/history/leaf_path.h"

#include <functional>
#include <stdexcept>
#include <utility>

#include "base/reader.h"
#include "base/writer.h"
#include "tree/history/frontier.h"

namespace flowsign::core {
namespace {

template <typename Visit>
void for_each_path_node(const LeafPath& path, Visit&& visit) {
  uint64_t begin = 0;
  for (const uint64_t splice : path.splices) {
    for_each_complete(std::exchange(begin, splice), splice, visit);
  }
  for_each_complete(begin, path.leaf, visit);
  for_each_to_edge(path.leaf + 1, path.size, visit);
}

}  // namespace

bool LeafPath::valid() const {
  if (leaf >= size || size > kMaxHistorySize) return false;
  return splices.empty() ||
         (splices.front() >= 1 && splices.back() <= leaf &&
          std::ranges::adjacent_find(splices, std::greater_equal()) == splices.end());
}

size_t node_count(const LeafPath& path) {
  size_t count = 0;
  for_each_path_node(path, [&](Subtree) { ++count; });
  return count;
}

void write_nodes(const HistoryTree& tree, const LeafPath& path, MutableBytes out) {
  Writer writer(out);
  for_each_path_node(path, [&](Subtree node) { writer.bytes(tree.hash(node, path.size)); });
}

Digest fold_path(const LeafPath& path, const Digest& leaf_hash, ByteView nodes,
                 Digest* splice_roots) {
  Reader reader(nodes);
  Frontier frontier;
  const auto take = [&](Subtree node) { frontier.push(node, reader.array<sizeof(Digest)>()); };
  uint64_t begin = 0;
  for (const uint64_t splice : path.splices) {
    for_each_complete(std::exchange(begin, splice), splice, take);
    if (splice_roots != nullptr) *splice_roots++ = frontier.root();
  }
  for_each_complete(begin, path.leaf, take);
  frontier.push({0, path.leaf}, leaf_hash);
  for_each_to_edge(path.leaf + 1, path.size, take);
  if (!reader.ok()) throw std::length_error("too few nodes for a path");
  return frontier.root();
}

}  // namespace flowsign::core
