// No forgery buys work outside a budget.
#include <deque>

#include "support/catch.h"
#include "support/flow_ends.h"
#include "wire/ticket.h"

namespace flowsign::core::testing {
namespace {

// `count` forgeries that claim later blocks, with the ticket of `seen` or with none that is valid.
Wire forgeries(const Bytes& seen, uint32_t count, bool keep_ticket) {
  Wire wire;
  for (uint32_t i = 1; i <= count; ++i) {
    wire.push_back(with_block_fields(seen, [=](BlockFields& block) {
      block.first_sequence += 100'000 + i;
      if (!keep_ticket) block.ticket += i;
    }));
  }
  return wire;
}

}  // namespace

TEST_CASE("copies behind spliced datagrams cost no more than the budget") {
  const Nanos defer = GENERATE(0, 20) * kMillisecond;
  Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key, splice);
  TestVerifier verifier(clock, trusting({key}), [=](auto& settings) { settings.defer_ns = defer; });
  open_session(signer, verifier);
  verifier->flush(clock.now);
  verifier.delivered.clear();

  constexpr int kPushes = 100;
  for (int push = 0; push < kPushes; ++push) {
    Wire wire;
    for (int block = 0; block < 10; ++block) {
      append(wire, signer.sign(1));
      append(wire, forgeries(wire.back(), 4, true));
    }
    verifier.push(wire);
    clock.advance(kMillisecond);
  }
  verifier->flush(clock.now);

  CHECK(verifier.delivered == signer.sent);
  const uint64_t refilled = kPushes * kMillisecond / 8 / FakePublicKey::kCheckTime;
  CHECK(verifier.checks() <= kPushes + 2 * kChecksInABurst + refilled);
}

TEST_CASE("deferring adds no checks to a flood, and the median delay stays within the setting") {
  constexpr Nanos kDefer = 20 * kMillisecond;
  struct Cost {
    uint64_t checks;
    Nanos median_delay;
  };
  // A block a millisecond. Each check takes the receiver its nominal time.
  const auto flood = [](Nanos defer) {
    Clock sending;
    Clock receiving;
    const auto key = fake_key();
    TestSigner signer(sending, key, splice);
    TestVerifier verifier(receiving, trusting({key}),
                          [=](auto& settings) { settings.defer_ns = defer; });
    const Nanos start = sending.now.monotonic_ns;
    std::vector<Nanos> delays;
    for (int block = 0; block < 200; ++block) {
      Wire wire = signer.sign(1);
      append(wire, forgeries(wire.front(), kForgeriesPerMillisecond / 2, true));
      append(wire, forgeries(wire.front(), kForgeriesPerMillisecond / 2, false));
      receiving.advance(std::max<Nanos>(0, sending.now.monotonic_ns - receiving.now.monotonic_ns));
      const uint64_t before = verifier.checks();
      verifier.push(wire);
      receiving.advance(static_cast<Nanos>(verifier.checks() - before) * FakePublicKey::kCheckTime);
      while (delays.size() < verifier.delivered.size()) {
        const Nanos sent_at = start + verifier.origins[delays.size()].sequence * kMillisecond;
        delays.push_back(receiving.now.monotonic_ns - sent_at);
      }
      sending.advance(kMillisecond);
    }
    verifier->flush(receiving.now);
    REQUIRE(verifier.delivered == signer.sent);
    std::ranges::sort(delays);
    return Cost{verifier.checks(), delays.at(delays.size() / 2)};
  };

  const Cost deferred = flood(kDefer);
  CHECK(deferred.checks <= flood(0).checks);
  CHECK(deferred.median_delay <= kDefer);
}

TEST_CASE("a due ticket gets four failed checks, and then those of the second budget") {
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}));
  open_session(signer, verifier);
  const auto checks_for = [&](const Wire& wire) {
    const uint64_t before = verifier.checks();
    verifier.push_singly(wire);
    return verifier.checks() - before;
  };
  constexpr uint32_t kEnough = 20 * kChecksInABurst;
  const Bytes first = signer.sign(1).front();

  // The clock stands still, so neither budget refills.
  CHECK(checks_for(forgeries(first, kEnough, false)) == kChecksInABurst + 1);
  CHECK(checks_for(forgeries(first, kEnough, true)) ==
        limits::kFailuresPerTicket + kChecksInABurst + 1);
  const Bytes second = signer.sign(1).front();
  CHECK(checks_for(forgeries(second, 100, true)) == limits::kFailuresPerTicket);
  const Bytes third = signer.sign(1).front();
  checks_for(forgeries(third, limits::kFailuresPerTicket - 1, true));
  CHECK(verifier.judge(third) == FLOWSIGN_ACCEPTED);
  CHECK(checks_for(forgeries(third, 100, true)) == 0);
}

TEST_CASE("forgeries do not keep checks from other threads") {
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key, [](auto& settings) { settings.block_size = 1; });
  TestVerifier verifier(clock, trusting({key}), TestVerifier::use_jobs);
  const Wire first = signer.sign(1);
  verifier.push(first);
  Wire wire;
  if (GENERATE(false, true)) {
    verifier.push(forgeries(first[0], 2 * kChecksInABurst, false));
  } else {
    wire = TestSigner(clock, key, splice, {.seed = 2, .ticket_segments = 1}).sign(1);
    wire[0][0] ^= 1;
  }
  append(wire, signer.sign(16));
  verifier.push(wire);

  CHECK(verifier.jobs.size() == 2);
  verifier.run_all();
  verifier->tick(clock.now);
  CHECK(verifier.delivered == signer.sent);
}

TEST_CASE("a trusted key that copies another's hint and session costs it no checks") {
  const Clock clock;
  auto victims = fake_key({.name = 2, .hint_of = 1});
  auto insiders = fake_key({.name = 4, .hint_of = 1});
  if (GENERATE(false, true)) std::swap(victims, insiders);  // either fingerprint may be the lower
  TestSigner victim(clock, victims);
  TestSigner insider(clock, insiders);  // the same seed: the same session, and even the tickets
  TestVerifier verifier(clock, trusting({victims, insiders}));
  Bytes copy = insider.sign(1).front();
  if (GENERATE(false, true)) {  // or a salt that commits to the victim's tickets
    copy = signed_with_fields(copy, *insiders, [](BlockFields& block) {
      block.salt = commitment_in(std::exchange(block.ticket, 1));
    });
  }
  verifier.judge(copy);
  for (int block = 0; block < 2; ++block) verifier.push(victim.sign(8));

  const uint64_t checks_before = verifier.checks();
  for (int block = 0; block < 20; ++block) verifier.push(victim.sign(8));

  CHECK(verifier.delivered.size() == 1 + victim.sent.size());
  CHECK(verifier.checks() - checks_before == 20);
}

TEST_CASE("a datagram that the budget refuses is held until its block verifies, or for so long") {
  constexpr Nanos kHold = 10 * kMillisecond;
  Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}), [](auto& settings) { settings.hold_ns = kHold; });
  open_session(signer, verifier);
  const Wire block = signer.sign(4);
  Wire ahead = forgeries(block[0], 20 * kChecksInABurst, true);
  ahead.push_back(block[0]);
  verifier.push(ahead);
  REQUIRE(verifier.delivered.empty());
  CHECK(verifier->deadline() == clock.now.monotonic_ns + kHold);

  SECTION("a later datagram of the block finds the budget refilled") {
    clock.advance(kHold - 1);
    for (int i = 0; i < 1000 && verifier.delivered.empty(); ++i)
      verifier.push(std::span(block).subspan(1));
    CHECK(verifier.delivered == signer.sent);
  }
  SECTION("time runs out") {
    clock.advance(kHold);
    verifier->tick(clock.now);
    CHECK(verifier.count(FLOWSIGN_OVER_BUDGET) > 0);
  }
  SECTION("too many wait behind it") {
    verifier.push(Wire(limits::kBacklogDatagrams, Bytes(1)));
    CHECK(verifier.count(FLOWSIGN_OVER_BUDGET) > 0);
  }
  CHECK(verifier->deadline() == kNever);
  CHECK(std::ranges::is_sorted(verifier.judged_tags));
  CHECK(verifier.verdicts.size() > ahead.size());
}

TEST_CASE("verifiers that share a budget each keep a share, and idle time adds to it") {
  Clock clock;
  const auto key = fake_key();
  flowsign_budget budget;
  std::deque<TestVerifier> verifiers;
  for (int i = 0; i < 10; ++i) {
    verifiers.emplace_back(clock, trusting({key}),
                           [&](auto& settings) { settings.budget = &budget; });
  }
  const Bytes genuine = TestSigner(clock, key).sign(1).front();
  const Wire flood = forgeries(genuine, 100, false);
  const auto flood_all_but_one = [&](Nanos idle) {
    uint64_t checks = 0;
    for (int round = 0; round < 100; ++round) {
      clock.advance(kMillisecond);
      budget.add_idle(idle);
      for (size_t index = 1; index < verifiers.size(); ++index) {
        TestVerifier& verifier = verifiers[index];
        checks -= verifier.checks();
        verifier.push(flood);
        checks += verifier.checks();
      }
    }
    return static_cast<Nanos>(checks) * FakePublicKey::kCheckTime;
  };

  flood_all_but_one(0);
  CHECK(flood_all_but_one(0) < 100 * kMillisecond / 6);
  CHECK(verifiers.front().judge(genuine) == FLOWSIGN_ACCEPTED);
  CHECK(flood_all_but_one(kMillisecond) > 100 * kMillisecond / 3);
}

}  // namespace flowsign::core::testing
