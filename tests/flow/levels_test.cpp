#include "support/catch.h"
#include "support/flow_ends.h"

namespace flowsign::core::testing {
namespace {

void at_level_2(flowsign_verifier_settings& settings) {
  settings.level = 2;
}

Bytes with_last_level_altered(const Bytes& datagram) {
  return with_bit_flipped(datagram, 8 * (datagram.size() - kFixedSize) - 1);
}

}  // namespace

TEST_CASE("a verdict carries its level, and raising pays only for the new levels") {
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  const Wire block = TestSigner(clock, key).sign(4);
  TestVerifier verifier(clock, trusting({key}), at_level_2);

  verifier.push(Wire{block[0], block[1]});
  CHECK(key->checker->levels_checked == 2);
  CHECK(verifier.raise(block[0], 3));
  verifier.judge(block[2]);
  CHECK(verifier.raise(block[1]));
  verifier.judge(block[3]);

  CHECK(key->checker->levels_checked == 4);
  CHECK(verifier.origins[1].level == 2);
  CHECK(verifier.origins[1].strength_bits == 64);
  CHECK(verifier.origins[2].level == 3);
  CHECK(verifier.origins[3].strength_bits == 128);
  CHECK_FALSE(verifier.raise(with_bit_flipped(block[0], 0)));
}

TEST_CASE("the default is full strength, and a weak level must be allowed") {
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  const Bytes altered = with_last_level_altered(TestSigner(clock, key).sign(1).front());

  CHECK(TestVerifier(clock, trusting({key})).judge(altered) == FLOWSIGN_FORGED);
  CHECK_THROWS(TestVerifier(clock, trusting({key}), [](auto& settings) { settings.level = 1; }));
  CHECK(TestVerifier(clock, trusting({key}), [](auto& settings) {
          settings.level = 1;
          settings.min_strength_bits = 32;
        }).judge(altered) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a copy with altered unread levels neither shuts out its block nor borrows its level") {
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  const Wire block = TestSigner(clock, key).sign(4);
  TestVerifier verifier(clock, trusting({key}), at_level_2);

  verifier.push(Wire{with_last_level_altered(block[0]), block[1]});
  CHECK(verifier->raise_cached(10) == 0);
  verifier.push(Wire{block[2], with_last_level_altered(block[3])});

  REQUIRE(verifier.delivered.size() == 4);
  CHECK(verifier.origins[2].level == 4);
  CHECK(verifier.origins[3].level == 2);
  CHECK_FALSE(verifier.raise(with_last_level_altered(block[0])));
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 0);
}

TEST_CASE("idle work raises cached blocks, and counts those that stay unconfirmed") {
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  TestSigner signer(clock, key, [](auto& settings) { settings.block_size = 1; });
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  verifier.push(signer.sign(limits::kCachedBlocks + 2));
  verifier.judge(with_last_level_altered(signer.sign(1).front()));
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 3);

  CHECK(verifier->raise_cached(6) == limits::kCachedBlocks - 6);
  CHECK(verifier->raise_cached(1000) == 0);

  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_RAISED) == limits::kCachedBlocks - 1);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 4);
}

}  // namespace flowsign::core::testing
