#pragma once

#include "tree/node.h"

namespace flowsign::core {

// What one packet says of its block's tree. `path` has a node for each level under the root.
struct Branch {
  NodeSalt salt;
  unsigned position;
  Node leaf;
  ByteView path;
};

// Hashes inner nodes one at a time, and counts them.
class NodeHasher {
 public:
  NodeHasher(const HashKernel& kernel, uint64_t& hashed) : kernel_(kernel), hashed_(hashed) {}

  Node parent(NodeSalt salt, unsigned position, const Node& left, const Node& right) {
    write_inner_node(block_, salt, position, left, right);
    Digest digest;
    kernel_.hash_blocks({&block_, 1}, &digest);
    ++hashed_;
    return to_node(digest);
  }

 private:
  const HashKernel& kernel_;
  uint64_t& hashed_;
  PaddedBlock block_;
};

// The nodes of one block that are known to lie under its root. When a node is known, so are its
// sibling and its parent.
class VerifiedNodes {
 public:
  // Forgets everything and keeps this branch. The caller vouches for the root that it leads to.
  const Node& start(const Branch& branch, NodeHasher& hasher);

  // Whether a branch of the same depth leads to the same root, hashing only up to the first known
  // node. One that does not leaves nothing behind.
  bool extend(const Branch& branch, NodeHasher& hasher);

 private:
  struct Summit {
    unsigned position;
    Node node;
    ByteView path_above;
  };

  Summit climb(const Branch& branch, NodeHasher& hasher);
  void keep(unsigned leaf_position, unsigned summit_position);

  std::vector<Node> nodes_;          // where a node is not known, its slot is scratch space
  std::vector<uint8_t> pair_known_;  // by the position of the pair's parent
};

}  // namespace flowsign::core
