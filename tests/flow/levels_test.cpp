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
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  open_session(signer, verifier);
  key->checker->levels_checked = 0;
  const Wire block = signer.sign(4);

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
  const auto verdict_on_altered = [&](const TestVerifier::Adjust& adjust) {
    TestSigner signer(clock, key);
    TestVerifier verifier(clock, trusting({key}), adjust);
    open_session(signer, verifier);
    return verifier.judge(with_last_level_altered(signer.sign(1).front()));
  };

  CHECK(verdict_on_altered({}) == FLOWSIGN_FORGED);
  CHECK_THROWS(TestVerifier(clock, trusting({key}), [](auto& settings) { settings.level = 1; }));
  CHECK(verdict_on_altered([](auto& settings) {
          settings.level = 1;
          settings.min_strength_bits = 32;
        }) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a copy with altered unread levels neither shuts out its block nor borrows its level") {
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  open_session(signer, verifier);
  const Wire block = signer.sign(4);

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
  open_session(signer, verifier);
  verifier.push(signer.sign(limits::kCachedBlocks + 2));
  verifier.judge(with_last_level_altered(signer.sign(1).front()));
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 3);

  CHECK(verifier->raise_cached(6) == limits::kCachedBlocks - 6);
  CHECK(verifier->raise_cached(1000) == 0);

  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_RAISED) == limits::kCachedBlocks - 1);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED) == 4);
}

TEST_CASE("a forgery that passes a low level neither opens a session nor jumps its window") {
  const bool session_is_open = GENERATE(false, true);
  Clock clock;
  const auto key = fake_key({.levels = 4});
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  if (session_is_open) open_session(signer, verifier);
  const Bytes genuine = signer.sign(1).front();

  // What a search for the first two levels would find, with the genuine block's ticket.
  const Bytes forged =
      signed_with_fields(genuine, *key, [](auto& block) { block.first_sequence = UINT32_MAX; });
  REQUIRE(TestVerifier(clock, trusting({key})).judge(forged) == FLOWSIGN_ACCEPTED);

  CHECK(verifier.judge(with_last_level_altered(forged)) == FLOWSIGN_FORGED);
  CHECK(verifier.judge(genuine) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a block far past the latest full check is checked in full") {
  Clock clock;
  const auto key = fake_key({.levels = 4});
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  open_session(signer, verifier);
  const auto level_of_next = [&] {
    REQUIRE(verifier.judge(signer.sign(1).back()) == FLOWSIGN_ACCEPTED);
    return verifier.origins.back().level;
  };

  SECTION("in time") {
    clock.advance(limits::kFullCheckInterval);
    CHECK(level_of_next() == 2);
    clock.advance(kTimeUnit);
  }
  SECTION("in numbers") {
    verifier.push(signer.sign(limits::kReplayWindow / 2 - 1, 4));
    CHECK(level_of_next() == 2);
  }
  SECTION("in tickets") {
    for (size_t lost = 1; lost < limits::kTicketReach; ++lost) signer.sign(1);
    CHECK(level_of_next() == 2);
    for (size_t lost = 0; lost < limits::kTicketReach; ++lost) signer.sign(1);
  }
  CHECK(level_of_next() == 4);
  CHECK(level_of_next() == 2);
}

TEST_CASE("copies with altered unread levels buy no checks outside the budgets") {
  const Clock clock;
  const auto key = fake_key({.signature_size = 1024, .levels = 4});
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), at_level_2);
  open_session(signer, verifier);
  const Bytes genuine = signer.sign(1).front();
  Wire twins;
  for (size_t bit = 1; bit <= 2000; ++bit) {
    twins.push_back(with_bit_flipped(genuine, 8 * (genuine.size() - kFixedSize) - bit));
  }
  verifier.push(twins);

  CHECK(verifier.delivered == signer.sent);
  CHECK(verifier.checks() < 2 * limits::kBudgetBurst / FakePublicKey::kCheckTime);
}

}  // namespace flowsign::core::testing
