// The path of one leaf and any number of splices, joined into a single pruned tree.
//
//   [0, splice 1)  │  [splice 1, splice 2)  │  [splice 2, leaf)  │  leaf  │  (leaf, size)
//
// Its nodes are the fewest subtrees that cover each range around the leaf, left to right. Those
// before a splice give the root that the tree had at that size. Nothing here allocates.
#pragma once

#include "tree/history/history_tree.h"

namespace flowsign::core {

struct LeafPath {
  uint64_t size;
  uint64_t leaf;
  std::span<const uint64_t> splices;  // rising strictly, from 1 to `leaf`

  // A parser tests this before it calls anything below.
  bool valid() const;
};

size_t node_count(const LeafPath& path);

// `out` and `nodes` hold node_count(path) digests; these throw if they hold fewer. The tree may
// have grown past `path.size`.
void write_nodes(const HistoryTree& tree, const LeafPath& path, MutableBytes out);
// Returns the root, and writes that of each splice to `splice_roots` unless it is null.
Digest fold_path(const LeafPath& path, const Digest& leaf_hash, ByteView nodes,
                 Digest* splice_roots);

}  // namespace flowsign::core
