// The shape of an RFC 9162 tree, as arithmetic on levels and indices. Nothing here hashes.
//
//   level 3              ┌───────0───────┐          A tree of 7 leaves. The subtrees marked *
//   level 2          ┌───0───┐       ┌───1*──┐      reach past the last leaf. They are clipped
//   level 1        ┌─0─┐   ┌─1─┐   ┌─2─┐     3*     to it, and one that is left with a single
//   level 0        0   1   2   3   4   5     6      child has that child's hash.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>

namespace flowsign::core {

// No tree is taller, so no sum of two positions overflows.
inline constexpr unsigned kMaxHistoryLevel = 48;
inline constexpr uint64_t kMaxHistorySize = uint64_t{1} << kMaxHistoryLevel;

struct Subtree {
  unsigned level;
  uint64_t index;

  uint64_t begin() const { return index << level; }
  uint64_t end() const { return (index + 1) << level; }
  Subtree left() const { return {level - 1, 2 * index}; }
  Subtree right() const { return {level - 1, 2 * index + 1}; }
  Subtree parent() const { return {level + 1, index / 2}; }
  auto operator<=>(const Subtree&) const = default;
};

// The level of the root, for a size of at least 1.
inline unsigned height(uint64_t size) {
  return static_cast<unsigned>(std::bit_width(size - 1));
}

// The leaves [begin, end) under a node. A node has the same hash in every version that has it.
struct LeafRange {
  uint64_t begin;
  uint64_t end;

  static LeafRange of_leaf(uint64_t index) { return {index, index + 1}; }
  uint64_t size() const { return end - begin; }
  bool contains(uint64_t leaf) const { return begin <= leaf && leaf < end; }
  // These three are for a node with at least two leaves.
  uint64_t middle() const { return begin + std::bit_floor(size() - 1); }
  LeafRange left() const { return {begin, middle()}; }
  LeafRange right() const { return {middle(), end}; }
  auto operator<=>(const LeafRange&) const = default;
};

// Visits, left to right, the fewest complete subtrees that cover the leaves [begin, end).
template <typename Visit>
void for_each_complete(uint64_t begin, uint64_t end, Visit&& visit) {
  while (begin < end) {
    const auto aligned = static_cast<unsigned>(std::countr_zero(begin));
    const unsigned level =
        std::min(aligned, static_cast<unsigned>(std::bit_width(end - begin)) - 1);
    visit(Subtree{level, begin >> level});
    begin += uint64_t{1} << level;
  }
}

// The same for the leaves from `begin` (at least 1) to the end of a tree. The last subtree may be
// clipped.
template <typename Visit>
void for_each_to_edge(uint64_t begin, uint64_t size, Visit&& visit) {
  while (begin < size) {
    const auto level = static_cast<unsigned>(std::countr_zero(begin));
    visit(Subtree{level, begin >> level});
    begin += uint64_t{1} << level;
  }
}

}  // namespace flowsign::core
