#include "tree/history/spliced_path.h"

#include <stdexcept>

#include "base/reader.h"
#include "base/writer.h"
#include "tree/history/frontier.h"

namespace flowsign::core {
namespace {

Digest fold_path(const SplicedPath& path, const Digest& leaf_hash, ByteView nodes,
                 Digest* splice_root) {
  Reader reader(nodes);
  Frontier frontier;
  const auto take = [&](Subtree node) { frontier.push(node, reader.array<sizeof(Digest)>()); };
  for_each_complete(0, path.splice, take);
  if (splice_root != nullptr) *splice_root = frontier.root();
  for_each_complete(path.splice, path.leaf, take);
  frontier.push({0, path.leaf}, leaf_hash);
  for_each_to_edge(path.leaf + 1, path.size, take);
  if (!reader.ok()) throw std::length_error("too few nodes for a spliced path");
  return frontier.root();
}

}  // namespace

size_t node_count(const SplicedPath& path) {
  size_t count = 0;
  for_each_node(path, [&](Subtree) { ++count; });
  return count;
}

void write_nodes(const HistoryTree& tree, const SplicedPath& path, MutableBytes out) {
  Writer writer(out);
  for_each_node(path, [&](Subtree node) { writer.bytes(tree.hash(node, path.size)); });
}

SplicedRoots evaluate(const SplicedPath& path, const Digest& leaf_hash, ByteView nodes) {
  SplicedRoots roots;
  roots.root = fold_path(path, leaf_hash, nodes, &roots.splice_root);
  return roots;
}

Digest evaluate_root(const SplicedPath& path, const Digest& leaf_hash, ByteView nodes) {
  return fold_path(path, leaf_hash, nodes, nullptr);
}

}  // namespace flowsign::core
