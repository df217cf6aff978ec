#pragma once

#include "base/bytes.h"
#include "tree/history/shape.h"

namespace flowsign::core {

// An append-only Merkle tree with the shape and hashing of RFC 9162. Inner nodes are hashed when
// first asked for, many at once, so even the const methods belong to one thread at a time.
class HistoryTree {
 public:
  void append(const Digest& leaf_hash);
  // Keeps the memory.
  void clear();

  uint64_t size() const { return nodes_.size() / 2; }
  Digest root() const { return root(size()); }
  // The root that the tree had at an earlier size.
  Digest root(uint64_t size) const;

  // The hash of a subtree when the tree had `size` leaves, valid until the next call. Throws
  // unless the subtree begins before `size` and `size` is at most size().
  const Digest& hash(Subtree subtree, uint64_t size) const;
  // The same for a node of any version.
  const Digest& hash(LeafRange node) const {
    const unsigned level = height(node.size());
    return hash({level, node.begin >> level}, node.end);
  }

 private:
  // In order: leaves are at the even places, and a parent is midway between its children.
  Digest& node(Subtree subtree) const { return nodes_[subtree.begin() + subtree.end() - 1]; }
  void hash_new_nodes() const;
  void hash_level(unsigned level, uint64_t begin, uint64_t end) const;
  void hash_edge(uint64_t size) const;

  mutable std::vector<Digest> nodes_;
  mutable uint64_t hashed_size_ = 0;
  // The clipped subtree of each level at `edge_size_`, which every path of one batch shares.
  mutable std::array<Digest, kMaxHistoryLevel + 1> edge_{};
  mutable uint64_t edge_size_ = 0;
};

}  // namespace flowsign::core
