#include "tree/history/pruned_tree.h"

#include "base/reader.h"
#include "base/writer.h"
#include "tree/history/hashing.h"

namespace flowsign::core {
namespace {

constexpr uint8_t kPrunedTreeVersion = 1;

using Stubs = std::span<const PrunedTree::Stub>;

// Takes the stubs under `node` from the front of `stubs`. Fails if one straddles a node.
std::optional<Digest> fold_stubs(LeafRange node, Stubs& stubs,
                                 const PrunedTree::NodeVisitor& visit) {
  if (stubs.empty() || stubs.front().leaves.end > node.end) return std::nullopt;
  Digest hash = stubs.front().hash;
  if (stubs.front().leaves == node) {
    stubs = stubs.subspan(1);
  } else {
    const auto left = fold_stubs(node.left(), stubs, visit);
    const auto right = left ? fold_stubs(node.right(), stubs, visit) : std::nullopt;
    if (!left || !right) return std::nullopt;
    hash = history_inner_hash(*left, *right);
  }
  if (visit) visit(node, hash);
  return hash;
}

}  // namespace

std::optional<PrunedTree> PrunedTree::build(uint64_t size, Cuts cuts, const HashSource& source) {
  if (size == 0 || size > kMaxHistorySize) return std::nullopt;
  std::erase_if(cuts, [&](uint64_t cut) { return cut == 0 || cut >= size; });
  std::ranges::sort(cuts);
  PrunedTree tree;
  if (!tree.add_stubs({0, size}, cuts, source)) return std::nullopt;
  tree.root_ = tree.root(size).value();
  return tree;
}

// `cuts` are those strictly inside `node`.
bool PrunedTree::add_stubs(LeafRange node, std::span<const uint64_t> cuts,
                           const HashSource& source) {
  if (cuts.empty()) {
    const auto hash = source(node);
    if (hash) stubs_.push_back({node, *hash});
    return hash.has_value();
  }
  const auto [left_end, right_begin] = std::equal_range(cuts.begin(), cuts.end(), node.middle());
  return add_stubs(node.left(), {cuts.begin(), left_end}, source) &&
         add_stubs(node.right(), {right_begin, cuts.end()}, source);
}

PrunedTree PrunedTree::prune(const HistoryTree& tree, uint64_t size, Cuts cuts) {
  return build(size, std::move(cuts), [&](LeafRange node) { return tree.hash(node); }).value();
}

Cuts PrunedTree::cuts() const {
  Cuts cuts;
  for (const Stub& stub : stubs().subspan(1)) cuts.push_back(stub.leaves.begin);
  return cuts;
}

std::optional<Digest> PrunedTree::hash(LeafRange node) const {
  const auto first = std::ranges::lower_bound(stubs_, node.begin, {},
                                              [](const Stub& stub) { return stub.leaves.begin; });
  if (first == stubs_.end() || first->leaves.begin != node.begin) return std::nullopt;
  Stubs rest(first, stubs_.end());
  return fold_stubs(node, rest, nullptr);
}

void PrunedTree::for_each_node(const NodeVisitor& visit) const {
  Stubs rest = stubs_;
  fold_stubs({0, size()}, rest, visit);
}

std::optional<PrunedTree> PrunedTree::merged_with(const PrunedTree& older) const {
  if (root(older.size()) != older.root()) return std::nullopt;
  Cuts all = cuts();
  std::ranges::copy(older.cuts(), std::back_inserter(all));
  return build(size(), std::move(all), [&](LeafRange node) {
    const auto own = hash(node);
    return own ? own : older.hash(node);
  });
}

Bytes encode_pruned_tree(const PrunedTree& tree) {
  Bytes encoded;
  Writer out = Writer::appending(encoded);
  out.u8(kPrunedTreeVersion);
  for (const PrunedTree::Stub& stub : tree.stubs()) out.u64(stub.leaves.end).bytes(stub.hash);
  return encoded;
}

std::optional<PrunedTree> parse_pruned_tree(ByteView encoded) {
  Reader in(encoded);
  if (in.u8() != kPrunedTreeVersion) return std::nullopt;
  Cuts ends;
  std::vector<Digest> hashes;
  while (in.remaining() > 0) {
    ends.push_back(in.u64());
    hashes.push_back(in.array<sizeof(Digest)>());
  }
  if (!in.ok() || ends.empty()) return std::nullopt;
  size_t used = 0;
  auto tree = PrunedTree::build(ends.back(), ends, [&](LeafRange node) -> std::optional<Digest> {
    if (used == ends.size() || ends[used] != node.end) return std::nullopt;
    return hashes[used++];
  });
  return used == ends.size() ? tree : std::nullopt;
}

}  // namespace flowsign::core
