// The salted nodes of a block tree. A node's position gives its level and index: the root is 1,
// and the children of p are 2p and 2p + 1.
//
//           1
//       2       3
//     4   5   6   7      a block of three: leaves 4, 5 and 6, and the empty node 7
#pragma once

#include "base/writer.h"
#include "hash/sha256.h"

namespace flowsign::core {

inline constexpr size_t kNodeSize = 16;
using Node = std::array<uint8_t, kNodeSize>;

// A block's ticket, salt, session and first sequence number. Short nodes are sound only because
// every hash starts with these, and the salt is secret until the block is sealed.
inline constexpr size_t kNodeSaltSize = 20;
using NodeSalt = std::span<const uint8_t, kNodeSaltSize>;

enum class NodeDomain : uint8_t { kLeaf = 0, kInner = 1, kEmpty = 2 };

inline constexpr size_t kNodeHeadSize = kNodeSaltSize + 3;
using NodeHead = std::array<uint8_t, kNodeHeadSize>;

// For a leaf, `word` is the position together with the leaf's kind and form.
inline void write_node_head(Writer& out, NodeSalt salt, NodeDomain domain, unsigned word) {
  out.bytes(salt).u8(static_cast<uint8_t>(domain)).u16(static_cast<uint16_t>(word));
}

inline void write_leaf_head(NodeHead& head, NodeSalt salt, unsigned word) {
  Writer out(head);
  write_node_head(out, salt, NodeDomain::kLeaf, word);
}

// `block` must be padded for a full 55 bytes, which the head and two children fill exactly.
inline void write_inner_node(PaddedBlock& block, NodeSalt salt, unsigned position, const Node& left,
                             const Node& right) {
  static_assert(kNodeHeadSize + 2 * kNodeSize == PaddedBlock::kCapacity);
  Writer out(block.bytes);
  write_node_head(out, salt, NodeDomain::kInner, position);
  out.bytes(left).bytes(right);
}

inline Node to_node(ByteView digest) {
  Node node;
  std::memcpy(node.data(), digest.first<kNodeSize>().data(), kNodeSize);
  return node;
}

}  // namespace flowsign::core
