#include "support/catch.h"
#include "support/flow_ends.h"
#include "wire/ticket.h"

namespace flowsign::core::testing {
namespace {

// To empty a budget.
constexpr int kEnoughForgeries = 10 * kChecksInABurst;
constexpr size_t kChainLength = 256;
const FlowTuning kShortChains{.seed = 1, .ticket_segments = 1};

// Keeps the session, time and ticket of what it saw, and claims a block that is yet to come.
Bytes forgery_from(const Bytes& seen, Random& random, bool keep_ticket) {
  return with_block_fields(seen, [&](BlockFields& block) {
    block.first_sequence += 1 + random.u32() % 1000;
    block.salt = random.u32();
    if (!keep_ticket) block.ticket ^= random.u32() | 1;
  });
}

Wire blocks_of_one(TestSigner& signer, size_t count) {
  Wire wire;
  while (wire.size() < count) append(wire, signer.sign(1));
  return wire;
}

// Opens the session with its first block, and then floods it.
void empty_the_open_budget(const Bytes& first, TestVerifier& verifier) {
  Random random(2);
  verifier.judge(first);
  for (int i = 0; i < kEnoughForgeries; ++i) {
    verifier.judge(forgery_from(first, random, false));
  }
}

struct FloodResult {
  size_t arrived = 0;
  size_t delivered = 0;
  Nanos joined_after = kNever;
  size_t refused_after_joining = 0;
  Nanos spent_on_checks = 0;
};

// Half a second of 1,000 packets a second.
FloodResult flood(Nanos period, uint32_t loss_percent, bool joins_late) {
  Clock clock;
  Random random(period + loss_percent);
  const auto key = fake_key();
  TestSigner signer(clock, key, [=](auto& settings) { settings.period_ns = period; });
  TestVerifier verifier(clock, trusting({key}));
  FloodResult result;
  Bytes seen = signer.sign(1).front();
  if (!joins_late) verifier.judge(seen);
  verifier.delivered.clear();

  for (uint32_t elapsed = 0; elapsed < 500; ++elapsed) {
    for (int i = 0; i < kForgeriesPerMillisecond * (joins_late && elapsed == 0 ? 20 : 1); ++i) {
      verifier.judge(forgery_from(seen, random, i % 2 == 0));
    }
    clock.advance(kMillisecond);
    signer.push(numbered_payload(elapsed, 20));
    for (const Bytes& datagram : signer.tick()) {
      seen = datagram;
      if (random.u32() % 100 < loss_percent) continue;
      ++result.arrived;
      if (verifier.judge(datagram) == FLOWSIGN_ACCEPTED) {
        result.joined_after = std::min(result.joined_after, elapsed * kMillisecond);
      } else if (result.joined_after != kNever) {
        ++result.refused_after_joining;
      }
    }
  }
  result.delivered = verifier.delivered.size();
  result.spent_on_checks = static_cast<Nanos>(verifier.checks()) * FakePublicKey::kCheckTime;
  return result;
}

}  // namespace

TEST_CASE("a flood of forgeries costs a bounded share of time, and no genuine packet") {
  const Nanos period = GENERATE(0, 5) * kMillisecond;
  const FloodResult result = flood(period, GENERATE(0U, 30U), false);

  CHECK(result.delivered == result.arrived);
  CHECK(result.spent_on_checks < 250 * kMillisecond);
}

TEST_CASE("a receiver joins during a flood") {
  const FloodResult result = flood(5 * kMillisecond, 0, true);

  // One datagram in 40 gets a check, so the mean wait is 40 ms.
  CHECK(result.joined_after < 200 * kMillisecond);
  CHECK(result.refused_after_joining == 0);
}

TEST_CASE("a flood costs no packet when a ticket chain runs out") {
  const size_t blocks_in_a_push = GENERATE(1U, 25U, 100U);
  const bool spliced = GENERATE(false, true);
  const bool uses_jobs = GENERATE(false, true);
  CAPTURE(blocks_in_a_push, spliced, uses_jobs);
  const Clock clock;  // it stands still, so the budgets stay empty
  Random random(1);
  const auto key = fake_key();
  TestSigner signer(clock, key, spliced ? splice : TestSigner::Adjust(), kShortChains);
  TestVerifier verifier(clock, trusting({key}),
                        uses_jobs ? TestVerifier::use_jobs : TestVerifier::Adjust());
  empty_the_open_budget(signer.sign(1).front(), verifier);

  while (signer.sent.size() < 2 * kChainLength) {
    Wire wire;
    for (size_t block = 0; block < blocks_in_a_push; ++block) {
      const Bytes seen = signer.sign(1).front();
      append(wire, {seen, forgery_from(seen, random, true), forgery_from(seen, random, false)});
    }
    verifier.run_all();
    verifier.push(wire);
  }
  verifier->flush(clock.now);

  CHECK(verifier.delivered.size() == signer.sent.size());
}

TEST_CASE("tickets stay in reach across the end of a chain, for late and lost blocks") {
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key, {}, kShortChains);
  TestVerifier verifier(clock, trusting({key}));
  const Wire blocks = blocks_of_one(signer, kChainLength + 40);
  empty_the_open_budget(blocks[0], verifier);
  constexpr size_t kLast = kChainLength - 1;
  verifier.push(std::span(blocks).subspan(1, kLast - 2));
  verifier.judge(blocks[kLast]);

  CHECK(verifier.judge(blocks[kLast + 33]) == FLOWSIGN_OVER_BUDGET);
  const auto order = GENERATE(std::vector{kLast + 20, kLast - 1, kLast + 1, kLast + 33},
                              std::vector{kLast + 32, kLast + 33});
  for (const size_t block : order) {
    CAPTURE(block);
    CHECK(verifier.judge(blocks[block]) == FLOWSIGN_ACCEPTED);
  }
}

TEST_CASE("blocks that come too late for their tickets do not take later ones out of reach") {
  // In both, later blocks pass before these without a full check of their own.
  const auto [spliced, level] = GENERATE(table<bool, unsigned>({{true, 0}, {false, 2}}));
  const Clock clock;
  const auto key = fake_key({.levels = 4});
  TestSigner signer(clock, key, spliced ? splice : TestSigner::Adjust());
  TestVerifier verifier(clock, trusting({key}),
                        [level = level](auto& settings) { settings.level = level; });
  const Bytes first = signer.sign(1).front();
  verifier.judge(first);
  const Wire late = blocks_of_one(signer, 2);
  Wire wire;
  while (wire.size() < 40) {
    signer.sign(1);  // lost
    append(wire, signer.sign(1));
  }
  append(wire, late);
  verifier.push(wire);
  REQUIRE(verifier.delivered.size() == 1 + wire.size());
  empty_the_open_budget(first, verifier);

  CHECK(verifier.judge(signer.sign(1).front()) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a forged salt does not pass the genuine chain off as the next one") {
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}));
  const Wire blocks = blocks_of_one(signer, 4);
  empty_the_open_budget(blocks[0], verifier);
  verifier.judge(with_block_fields(blocks[1], [&](BlockFields& block) {
    block.salt = commitment_in(fields_of(blocks[2]).block.ticket);
  }));
  verifier.judge(with_bit_flipped(blocks[3], 0));

  CHECK(verifier.judge(blocks[3]) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a check out of turn, far into a new chain, leaves its first blocks in reach") {
  const Clock clock;
  Random random(1);
  const auto key = fake_key();
  TestSigner signer(clock, key, splice, kShortChains);
  TestVerifier verifier(clock, trusting({key}));
  verifier.push(blocks_of_one(signer, kChainLength));
  // The newest block is checked first. Forgeries then empty the open budget, before the turn of the
  // block that would prove those before the gap.
  Wire wire = blocks_of_one(signer, 19);
  const Bytes last = signer.sign(1).front();
  for (int i = 0; i < kEnoughForgeries; ++i) wire.push_back(forgery_from(last, random, false));
  wire.push_back(last);
  signer.sign(1);  // lost
  append(wire, blocks_of_one(signer, 60));
  verifier.push(wire);

  CHECK(verifier.delivered.size() == signer.sent.size() - 1);
}

TEST_CASE("a new chain stays in reach while its blocks wait behind another sender's job") {
  const Clock clock;
  const auto key = fake_key();
  const auto other_key = fake_key({.name = 2});
  TestSigner signer(clock, key, {}, kShortChains);
  TestSigner other(clock, other_key, {}, {.seed = 2});
  TestVerifier verifier(clock, trusting({key, other_key}), TestVerifier::use_jobs);
  verifier.push(other.sign(1));
  empty_the_open_budget(signer.sign(1).front(), verifier);
  verifier.push_singly(blocks_of_one(signer, kChainLength - 8));
  Wire wire = blocks_of_one(signer, 8);  // one job, whose last check starts the new chain
  append(wire, blocks_of_one(other, 4));
  append(wire, blocks_of_one(signer, 40));
  verifier.push(wire);
  verifier.run(0);
  verifier->tick(clock.now);
  verifier.push(blocks_of_one(signer, 40));
  verifier.run_all();
  verifier->flush(clock.now);

  CHECK(verifier.delivered.size() == signer.sent.size() + other.sent.size());
}

TEST_CASE("a block that is far ahead takes no ticket from the rest of its push") {
  const Clock clock;
  Random random(1);
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}));
  const Wire blocks = blocks_of_one(signer, 80);
  verifier.judge(blocks[0]);
  Wire wire{blocks.back()};
  for (int i = 0; i < kEnoughForgeries; ++i) wire.push_back(forgery_from(blocks[0], random, false));
  append(wire, {with_bit_flipped(blocks[1], 0), blocks[1]});
  verifier.push(wire);

  CHECK(verifier.verdicts.back() == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a chain of forged tickets that leads to a forged salt gets one check") {
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}));
  empty_the_open_budget(signer.sign(1).front(), verifier);
  const Bytes genuine = signer.sign(1).front();
  Wire ahead;
  Ticket forged = 1;
  while (ahead.size() < 20) {
    ahead.push_back(with_block_fields(genuine, [&](BlockFields& block) {
      block.ticket =
          std::exchange(forged, previous_ticket(best_hash_kernel(), block.session, forged));
    }));
  }
  ahead.push_back(
      with_block_fields(genuine, [&](BlockFields& block) { block.salt = commitment_in(forged); }));
  std::ranges::reverse(ahead);
  const uint64_t checks_before = verifier.checks();
  verifier.push_singly(ahead);

  CHECK(verifier.checks() - checks_before == 1 + 1);  // the other is the genuine ticket's
  CHECK(verifier.judge(genuine) == FLOWSIGN_ACCEPTED);
  CHECK(verifier.judge(signer.sign(1).front()) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("if a chain's last block is lost, a flood costs a few packets and then no more") {
  constexpr size_t kRenewals = 10;
  Clock clock;
  Random random(1);
  const auto key = fake_key();
  TestSigner signer(clock, key, {}, kShortChains);
  TestVerifier verifier(clock, trusting({key}));
  size_t refused = 0;
  bool knows_chain = false;
  for (size_t block = 0; block < (kRenewals + 1) * kChainLength; ++block) {
    const Bytes datagram = signer.sign(1).front();
    if ((block + 1) % kChainLength == 0) {
      knows_chain = false;
      continue;
    }
    const bool accepted = verifier.judge(datagram) == FLOWSIGN_ACCEPTED;
    REQUIRE((accepted || !knows_chain));
    knows_chain = accepted;
    refused += !accepted;
    for (int i = 0; i < kForgeriesPerMillisecond; ++i) {
      verifier.judge(forgery_from(datagram, random, false));
    }
    clock.advance(kMillisecond);
  }

  // docs/protocol.md gives the mean: 40 for each renewal.
  CHECK(refused < 60 * kRenewals);
}

TEST_CASE("a ticket is within reach for 32 steps either way") {
  Random random(1);
  TicketChain chain(best_hash_kernel(), random, 7, 1);
  std::vector<Ticket> tickets(200);
  std::ranges::generate(tickets, [&] { return chain.next(); });
  const auto block = [&](uint32_t i) { return BlockFields{tickets[i], 0, 7, i}; };
  Tickets known(best_hash_kernel(), block(40));

  for (const uint32_t head : {40U, 41U, 73U, 150U}) {
    known.jump_to(block(head));
    known.mark_verified(tickets[head]);
    for (uint32_t i = 0; i < tickets.size(); ++i) {
      CAPTURE(head, i);
      Tickets followed = known;
      REQUIRE(followed.follow(block(i)).in_reach == (i + 32 >= head && i <= head + 32));
      const Tickets::State* state = followed.find(tickets[i]);
      if (state != nullptr)
        REQUIRE(state->verified == (i == head || (i >= 40 && i <= 41 && i < head)));
    }
  }
}

}  // namespace flowsign::core::testing
