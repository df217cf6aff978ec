#include "support/catch.h"
#include "support/flow_ends.h"

namespace flowsign::core::testing {
namespace {

Wire from_new_sender(const Clock& clock, const SecretKeyRef& key, uint64_t seed) {
  return TestSigner(clock, key, {}, {.seed = seed, .ticket_segments = 1}).sign(2);
}

}  // namespace

TEST_CASE("the replay window") {
  using Standing = ReplayWindow::Standing;
  constexpr uint32_t kSize = limits::kReplayWindow;
  struct Row {
    uint32_t sequence;
    Standing standing;
    uint64_t missing;
  };
  ReplayWindow window;
  for (const Row& row : std::initializer_list<Row>{
           {5, Standing::kNew, 0},
           {5, Standing::kSeen, 0},
           {8, Standing::kNew, 2},
           {0, Standing::kNew, 6},
           {7, Standing::kNew, 5},
           {kSize + 4, Standing::kNew, kSize},
           {4, Standing::kTooOld, kSize},
           {5, Standing::kSeen, kSize},
           {6, Standing::kNew, kSize - 1},
           {kSize + 69, Standing::kNew, kSize + 63},  // the bit that 5 had
           {kSize + 71, Standing::kNew, kSize + 64},
           {UINT32_MAX, Standing::kNew, UINT32_MAX - 8},
           {UINT32_MAX - kSize + 1, Standing::kNew, UINT32_MAX - 9},
           {UINT32_MAX - kSize, Standing::kTooOld, UINT32_MAX - 9},
           {UINT32_MAX, Standing::kSeen, UINT32_MAX - 9},
       }) {
    CAPTURE(row.sequence);
    REQUIRE(window.test(row.sequence) == row.standing);
    if (row.standing == Standing::kNew) window.accept(row.sequence);
    CHECK(window.missing() == row.missing);
  }
}

TEST_CASE("the wall clock admits a new session") {
  const auto [offset, verdict] = GENERATE(table<int, flowsign_verdict>({
      {-11, FLOWSIGN_STALE},
      {-9, FLOWSIGN_ACCEPTED},
      {9, FLOWSIGN_ACCEPTED},
      {11, FLOWSIGN_STALE},
  }));
  Clock clock;
  const auto key = fake_key();
  const Bytes datagram = from_new_sender(clock, key, 1).front();
  clock.now.wall_ns += offset * kSecond;

  CHECK(TestVerifier(clock, trusting({key})).judge(datagram) == verdict);
  CHECK(TestVerifier(clock, trusting({key}), [](auto& settings) {
          settings.max_age_ns = kNever;
        }).judge(datagram) == FLOWSIGN_ACCEPTED);
}

TEST_CASE("a session survives a step of the receiver's clock, and withheld packets go stale") {
  const Nanos step = GENERATE(-3600, 3600) * kSecond;
  Clock sending;
  Clock receiving;
  const auto key = fake_key();
  TestSigner signer(sending, key);
  TestVerifier verifier(receiving, trusting({key}));
  verifier.push(signer.sign(1));
  receiving.now.wall_ns += step;
  const Wire withheld = signer.sign(1);

  for (int second = 0; second < 12; ++second) {
    sending.advance(kSecond);
    receiving.advance(kSecond);
    REQUIRE(verifier.judge(signer.sign(1).front()) == FLOWSIGN_ACCEPTED);
  }

  CHECK(verifier.judge(withheld.front()) == FLOWSIGN_STALE);
}

TEST_CASE("a flow that is delayed a little more each time goes stale") {
  Clock sending;
  Clock receiving;
  const auto key = fake_key();
  TestSigner signer(sending, key);
  TestVerifier verifier(receiving, trusting({key}));
  for (int i = 0; i < 200; ++i) {
    verifier.push(signer.sign(1));
    sending.advance(900 * kMillisecond);
    receiving.advance(kSecond);
  }
  CHECK(verifier.delivered.size() == 101);
}

TEST_CASE("a receiver whose monotonic clock runs fast keeps the flow for days") {
  Clock sending;
  Clock receiving;
  const auto key = fake_key();
  TestSigner signer(sending, key);
  TestVerifier verifier(receiving, trusting({key}));
  for (int i = 0; i < 500; ++i) {
    verifier.push(signer.sign(1));
    sending.advance(1000 * kSecond);
    receiving.advance(1000 * kSecond);
    receiving.now.monotonic_ns += 200 * kMillisecond;
  }
  CHECK(verifier.delivered == signer.sent);
}

TEST_CASE("a sender starts a new session when its numbers run out or its clock steps") {
  Clock sending;
  const auto key = fake_key();
  TestSigner signer(sending, key, {}, {.seed = 1, .session_length = 100, .ticket_segments = 1});
  const Clock receiving;
  TestVerifier verifier(receiving, trusting({key}));

  verifier.push(signer.sign(250));
  CHECK(verifier.count(FLOWSIGN_VERIFIER_SESSIONS) == 3);
  sending.now.wall_ns -= 2 * kSecond;
  verifier.push(signer.sign(1));

  CHECK(verifier.count(FLOWSIGN_VERIFIER_SESSIONS) == 4);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_HEARTBEATS) == 3);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_LOST) == 0);
  CHECK(verifier.delivered == signer.sent);
}

TEST_CASE("restarted senders are accepted at once, and forgetting them reopens no replay") {
  Clock clock;
  const auto key = fake_key();
  TestVerifier verifier(clock, trusting({key}));
  Wire all;
  for (uint64_t restart = 0; restart < 100; ++restart) {
    clock.advance(10 * kMillisecond);
    all.push_back(from_new_sender(clock, key, restart).front());
    REQUIRE(verifier.judge(all.back()) == FLOWSIGN_ACCEPTED);
  }
  verifier.push(all);

  CHECK(verifier.delivered.size() == 100);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_SESSIONS_EVICTED) == 100 - limits::kSessionsPerKey);
  CHECK(verifier.count(FLOWSIGN_REPLAYED) == limits::kSessionsPerKey);
}

TEST_CASE("an evicted session that comes back cannot bring its past along") {
  Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key, {}, {.seed = 1000, .ticket_segments = 1});
  TestVerifier verifier(clock, trusting({key}));
  const Wire past = signer.sign(3);
  verifier.push(past);
  for (uint64_t other = 0; other < limits::kSessionsPerKey; ++other) {
    clock.advance(10 * kMillisecond);
    verifier.push(from_new_sender(clock, key, other));
  }

  CHECK(verifier.judge(signer.sign(1).front()) == FLOWSIGN_ACCEPTED);
  CHECK(verifier.judge(past[1]) == FLOWSIGN_STALE);
}

TEST_CASE("a sender is active, idle, gone or finished") {
  Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key);
  TestVerifier verifier(clock, trusting({key}));
  const auto state = [&] { return verifier->health().sender_state(clock.now.monotonic_ns); };
  CHECK(state() == FLOWSIGN_SENDER_UNSEEN);

  verifier.push(signer.sign(1));
  CHECK(state() == FLOWSIGN_SENDER_ACTIVE);
  signer.sign(2);  // lost
  CHECK(signer->deadline() == clock.now.monotonic_ns + kSecond);
  clock.advance(kSecond);
  verifier.push(signer.tick());
  CHECK(state() == FLOWSIGN_SENDER_IDLE);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_LOST) == 2);
  clock.advance(4 * kSecond);
  CHECK(state() == FLOWSIGN_SENDER_GONE);
  signer->finish(clock.now);
  verifier.push(signer.flush());
  clock.advance(60 * kSecond);
  CHECK(state() == FLOWSIGN_SENDER_FINISHED);
  CHECK(signer.tick().empty());
  CHECK(verifier.delivered.size() == 1);
}

TEST_CASE("the end of an earlier session does not finish a sender that is still heard") {
  Clock clock;
  const auto key = fake_key();
  TestSigner earlier(clock, key);
  Wire withheld = earlier.sign(1);
  earlier->finish(clock.now);
  append(withheld, earlier.flush());
  clock.advance(kSecond);
  TestSigner restarted(clock, key, {}, {.seed = 2});
  TestVerifier verifier(clock, trusting({key}));
  const auto state = [&] { return verifier->health().sender_state(clock.now.monotonic_ns); };

  verifier.push(restarted.sign(1));
  verifier.push(withheld);
  CHECK(verifier.count(FLOWSIGN_ACCEPTED) == 3);
  CHECK(state() == FLOWSIGN_SENDER_ACTIVE);

  SECTION("its own end does") {
    restarted->finish(clock.now);
    verifier.push(restarted.flush());
    CHECK(state() == FLOWSIGN_SENDER_FINISHED);
  }
  SECTION("after silence it counts, since the sender's clock may have stepped back") {
    clock.advance(4 * kSecond);
    CHECK(state() == FLOWSIGN_SENDER_FINISHED);
  }
}

TEST_CASE("a recording is not refused for its age, and an altered repeat in it is forged") {
  Clock clock;
  const auto key = fake_key();
  const Wire wire =
      TestSigner(clock, key, [](auto& settings) { settings.block_size = 1; }).sign(300);
  clock.advance(kSecond * 86'400 * 400);
  TestVerifier verifier(clock, trusting({key}), [](auto& settings) { settings.stored = 1; });
  verifier.push(wire);

  CHECK(verifier.delivered.size() == 300);
  CHECK(verifier.origins[0].signed_ns == kStartOfTest);
  CHECK(verifier.judge(wire[0]) == FLOWSIGN_REPLAYED);
  CHECK(verifier.judge(with_bit_flipped(wire[0], 0)) == FLOWSIGN_FORGED);
}

}  // namespace flowsign::core::testing
