#include "tree/verified_nodes.h"

#include <bit>

namespace flowsign::core {

const Node& VerifiedNodes::start(const Branch& branch, NodeHasher& hasher) {
  const size_t leaves = std::bit_floor(branch.position);
  if (nodes_.size() < 2 * leaves) nodes_.resize(2 * leaves);
  pair_known_.assign(leaves, 0);
  pair_known_[0] = 1;  // the root
  nodes_[1] = climb(branch, hasher).node;
  keep(branch.position, 1);
  return nodes_[1];
}

bool VerifiedNodes::extend(const Branch& branch, NodeHasher& hasher) {
  if (std::bit_floor(branch.position) != pair_known_.size()) return false;
  const Summit summit = climb(branch, hasher);
  if (!same_bytes(summit.node, nodes_[summit.position])) return false;

  // The rest of the path is not needed here, but a third party would need it to be right.
  ByteView path = summit.path_above;
  for (unsigned position = summit.position; position > 1; position /= 2) {
    if (!same_bytes(path.first<kNodeSize>(), nodes_[position ^ 1])) return false;
    path = path.subspan(kNodeSize);
  }
  keep(branch.position, summit.position);
  return true;
}

VerifiedNodes::Summit VerifiedNodes::climb(const Branch& branch, NodeHasher& hasher) {
  Summit at{branch.position, branch.leaf, branch.path};
  while (pair_known_[at.position / 2] == 0) {
    nodes_[at.position] = at.node;
    nodes_[at.position ^ 1] = to_node(at.path_above);
    at.path_above = at.path_above.subspan(kNodeSize);
    at.position /= 2;
    const size_t left = size_t{2} * at.position;
    at.node = hasher.parent(branch.salt, at.position, nodes_[left], nodes_[left + 1]);
  }
  return at;
}

void VerifiedNodes::keep(unsigned leaf_position, unsigned summit_position) {
  for (unsigned position = leaf_position; position != summit_position; position /= 2) {
    pair_known_[position / 2] = 1;
  }
}

}  // namespace flowsign::core
