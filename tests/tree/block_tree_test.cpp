#include "tree/block_tree.h"

#include "base/random.h"
#include "support/catch.h"
#include "tree/verified_nodes.h"

namespace flowsign::core {
namespace {

struct RandomBlock {
  explicit RandomBlock(size_t size) : first_leaf(1U << depth_for(size)), leaves(size) {
    Random random(size);
    random.fill(salt);
    for (Digest& leaf : leaves) random.fill(leaf);
    tree.build(salt, leaves);
  }

  // Straight from the formulas of docs/protocol.md.
  Node naive_node(unsigned position) const {
    unsigned leftmost = position;
    while (leftmost < first_leaf) leftmost *= 2;
    Bytes input(salt.begin(), salt.end());
    Writer out = Writer::appending(input);
    if (leftmost - first_leaf >= leaves.size()) {
      out.u8(2).integer<2>(position);
    } else if (position >= first_leaf) {
      return to_node(leaves[position - first_leaf]);
    } else {
      out.u8(1).integer<2>(position);
      out.bytes(naive_node(2 * position)).bytes(naive_node(2 * position + 1));
    }
    return to_node(sha256(input));
  }

  Branch branch(unsigned index) {
    Bytes& path = paths.emplace_back();
    Writer out = Writer::appending(path);
    tree.write_path(index, out);
    return {first_leaf + index, leaves[index].data(), path.data()};
  }

  unsigned first_leaf;
  std::array<uint8_t, kNodeSaltSize> salt{};
  std::vector<Digest> leaves;
  BlockTree tree{best_hash_kernel()};
  std::vector<Bytes> paths;
};

}  // namespace

TEST_CASE("a block tree agrees with a naive one, and every path leads to its root") {
  const auto size = GENERATE(range(1U, 70U), 255U, 257U, 1024U);
  RandomBlock block(size);
  REQUIRE(block.tree.root() == block.naive_node(1));

  uint64_t hashed = 0;
  NodeHasher hasher(best_hash_kernel(), hashed);
  VerifiedNodes nodes;
  for (unsigned index = 0; index < size; ++index) {
    REQUIRE(nodes.start(block.salt, block.branch(index), hasher) == block.tree.root());
  }
}

TEST_CASE("repeating the last leaf changes the root, and a block cannot be empty") {
  RandomBlock block(3);
  const Node root = block.tree.root();
  block.leaves.push_back(block.leaves.back());
  block.tree.build(block.salt, block.leaves);

  CHECK(block.tree.root() != root);
  CHECK_THROWS(block.tree.build(block.salt, {}));
  CHECK_THROWS(block.tree.build(block.salt, std::vector<Digest>(1025)));
}

TEST_CASE("one wrong node spoils a batch of branches, and the batch leaves nothing behind") {
  RandomBlock block(16);
  uint64_t hashed = 0;
  NodeHasher hasher(best_hash_kernel(), hashed);
  VerifiedNodes nodes;
  nodes.start(block.salt, block.branch(0), hasher);
  std::vector<Branch> batch;
  for (unsigned index = 1; index < 16; ++index) batch.push_back(block.branch(index));
  const auto refused_with_flipped = [&](uint8_t& byte, size_t culprit) {
    byte ^= 1;
    const bool refused = !nodes.extend(block.salt, batch, hasher) &&
                         !nodes.extend(block.salt, {&batch[culprit], 1}, hasher);
    byte ^= 1;
    return refused;
  };

  for (size_t i = 0; i < batch.size(); ++i) {
    REQUIRE(refused_with_flipped(block.leaves[i + 1][0], i));
    for (size_t level = 0; level < 4; ++level) {
      REQUIRE(refused_with_flipped(block.paths[i + 1][level * kNodeSize], i));
    }
  }
  const Branch shallower{batch[0].position / 2, batch[0].node, batch[0].path};
  CHECK_FALSE(nodes.extend(block.salt, {&shallower, 1}, hasher));

  hashed = 0;
  CHECK(nodes.extend(block.salt, batch, hasher));
  CHECK(hashed == 15 - 4);
}

}  // namespace flowsign::core
