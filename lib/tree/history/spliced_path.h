// The path of one leaf and one splice, joined into a single pruned tree.
//
//   [0, splice)  │  [splice, leaf)  │  leaf  │  (leaf, size)
//
// Its nodes are the fewest subtrees that cover the three ranges around the leaf, left to right.
// Those of the first range alone give the root that the tree had at size `splice`.
#pragma once

#include "tree/history/history_tree.h"

namespace flowsign::core {

struct SplicedPath {
  uint64_t size;
  uint64_t leaf;
  uint64_t splice;

  // A parser tests this before it calls anything below.
  bool valid() const {
    return 1 <= splice && splice <= leaf && leaf < size && size <= kMaxHistorySize;
  }
};

struct SplicedRoots {
  Digest root;
  Digest splice_root;
};

// Visits the subtree of each node, left to right.
template <typename Visit>
void for_each_node(const SplicedPath& path, Visit&& visit) {
  for_each_complete(0, path.splice, visit);
  for_each_complete(path.splice, path.leaf, visit);
  for_each_to_edge(path.leaf + 1, path.size, visit);
}

size_t node_count(const SplicedPath& path);

// `out` and `nodes` hold node_count(path) digests; these throw if they hold fewer. The tree may
// have grown past `path.size`.
void write_nodes(const HistoryTree& tree, const SplicedPath& path, MutableBytes out);
SplicedRoots evaluate(const SplicedPath& path, const Digest& leaf_hash, ByteView nodes);
Digest evaluate_root(const SplicedPath& path, const Digest& leaf_hash, ByteView nodes);

}  // namespace flowsign::core
