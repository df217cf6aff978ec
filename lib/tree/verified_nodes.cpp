#include "tree/verified_nodes.h"

#include <algorithm>
#include <bit>

namespace flowsign::core {
namespace {

// Zero if they are equal. It has no branch, so the levels of a path are compared side by side.
uint64_t difference(const uint8_t* bytes, const Node& node) {
  const auto left = std::bit_cast<std::array<uint64_t, 2>>(to_node({bytes, kNodeSize}));
  const auto right = std::bit_cast<std::array<uint64_t, 2>>(node);
  return (left[0] ^ right[0]) | (left[1] ^ right[1]);
}

}  // namespace

const Node& VerifiedNodes::start(NodeSalt salt, const Branch& branch, NodeHasher& hasher) {
  const size_t leaves = std::bit_floor(branch.position);
  if (nodes_.size() < 2 * leaves) nodes_.resize(2 * leaves);
  pairs_.assign(leaves, Pair::kUnknown);
  pairs_[0] = Pair::kKnown;  // the root
  Branch at = branch;
  while (at.position > 1) {
    at = {at.position / 2, step_up(salt, at, hasher), at.path + kNodeSize};
    hasher.finish();
  }
  end_trial(branch, Pair::kKnown);
  return nodes_[1] = to_node({at.node, kNodeSize});
}

bool VerifiedNodes::extend(NodeSalt salt, std::span<const Branch> branches, NodeHasher& hasher) {
  const auto has_this_depth = [this](const Branch& branch) {
    return branch.position >= pairs_.size() && branch.position < 2 * pairs_.size();
  };
  if (branches.size() > NodeHasher::kBatch || !std::ranges::all_of(branches, has_this_depth)) {
    return false;
  }
  // Above the first known node a path is not needed here, but a third party needs it to be right.
  const bool sound = climb(salt, branches, hasher) &&
                     std::ranges::all_of(
                         branches, [this](const Branch& branch) { return has_known_path(branch); });
  for (const Branch& branch : branches) end_trial(branch, sound ? Pair::kKnown : Pair::kUnknown);
  return sound;
}

// Puts a node and its sibling on trial. Returns where their parent will be.
const uint8_t* VerifiedNodes::step_up(NodeSalt salt, const Branch& from, NodeHasher& hasher) {
  const unsigned parent = from.position / 2;
  nodes_[from.position] = to_node({from.node, kNodeSize});
  nodes_[from.position ^ 1] = to_node({from.path, kNodeSize});
  pairs_[parent] = Pair::kOnTrial;
  return hasher.add(salt, parent, nodes_[size_t{2} * parent], nodes_[size_t{2} * parent + 1]);
}

// All climb a level at a time, which keeps the hash lanes full. One that meets a node stops there:
// the node is known, or it is on trial and the climber that put it there goes on.
bool VerifiedNodes::climb(NodeSalt salt, std::span<const Branch> branches, NodeHasher& hasher) {
  std::array<Branch, NodeHasher::kBatch> climbers;
  bool agree = true;
  while (agree && !branches.empty()) {
    size_t going_on = 0;
    for (const Branch at : branches) {
      if (pairs_[at.position / 2] == Pair::kUnknown) {
        climbers[going_on++] = {at.position / 2, step_up(salt, at, hasher), at.path + kNodeSize};
      } else if (difference(at.node, nodes_[at.position]) != 0) {
        agree = false;
      }
    }
    if (going_on > 0) hasher.finish();
    branches = {climbers.data(), going_on};
  }
  return agree;
}

bool VerifiedNodes::has_known_path(const Branch& branch) const {
  const uint8_t* sibling = branch.path;
  uint64_t differences = 0;
  for (unsigned position = branch.position; position > 1; position /= 2, sibling += kNodeSize) {
    differences |= difference(sibling, nodes_[position ^ 1]);
  }
  return differences == 0;
}

void VerifiedNodes::end_trial(const Branch& branch, Pair outcome) {
  for (unsigned parent = branch.position / 2; pairs_[parent] == Pair::kOnTrial; parent /= 2) {
    pairs_[parent] = outcome;
  }
}

}  // namespace flowsign::core
