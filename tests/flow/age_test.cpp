#include "support/catch.h"
#include "support/flow_ends.h"

namespace flowsign::core::testing {
namespace {

// A flow whose ends each have a clock of their own.
struct TwoClocks {
  flowsign_verdict judge_next() { return verifier.judge(signer.sign(1).front()); }

  Clock sending;
  Clock receiving;
  SecretKeyRef key = fake_key();
  TestSigner signer{sending, key};
  TestVerifier verifier{receiving, trusting({key})};
};

}  // namespace

TEST_CASE("the wall clock admits a new session") {
  const auto [offset, verdict] = GENERATE(table<int, flowsign_verdict>({
      {-11, FLOWSIGN_STALE},
      {-9, FLOWSIGN_ACCEPTED},
      {9, FLOWSIGN_ACCEPTED},
      {11, FLOWSIGN_STALE},
  }));
  Clock clock;
  const auto key = fake_key();
  const Bytes datagram = TestSigner(clock, key).sign(2).front();
  clock.now.wall_ns += offset * kSecond;

  CHECK(TestVerifier(clock, trusting({key})).judge(datagram) == verdict);
  CHECK(TestVerifier(clock, trusting({key}), [](auto& settings) {
          settings.max_age_ns = kNever;
        }).judge(datagram) == FLOWSIGN_ACCEPTED);
}

TEST_CASE_METHOD(
    TwoClocks, "a session survives a step of the receiver's clock, and withheld packets go stale") {
  const Nanos step = GENERATE(-3600, 3600) * kSecond;
  verifier.push(signer.sign(1));
  receiving.now.wall_ns += step;
  const Wire withheld = signer.sign(1);

  for (int second = 0; second < 12; ++second) {
    sending.advance(kSecond);
    receiving.advance(kSecond);
    REQUIRE(judge_next() == FLOWSIGN_ACCEPTED);
  }

  CHECK(verifier.judge(withheld.front()) == FLOWSIGN_STALE);
}

TEST_CASE_METHOD(TwoClocks, "a flow that is delayed a little more each time goes stale") {
  for (int i = 0; i < 200; ++i) {
    verifier.push(signer.sign(1));
    sending.advance(900 * kMillisecond);
    receiving.advance(kSecond);
  }
  CHECK(verifier.delivered.size() == 101);
}

TEST_CASE_METHOD(TwoClocks, "a receiver whose monotonic clock runs fast keeps the flow for days") {
  for (int i = 0; i < 500; ++i) {
    verifier.push(signer.sign(1));
    sending.advance(1000 * kSecond);
    receiving.advance(1000 * kSecond);
    receiving.now.monotonic_ns += 200 * kMillisecond;
  }
  CHECK(verifier.delivered == signer.sent);
}

TEST_CASE("a wall clock that stays ahead wins after 30 s, as after a suspension") {
  Clock sending;
  Clock receiving;
  const auto key = fake_key();
  TestSigner signer(sending, key);
  TestVerifier verifier(receiving, trusting({key}),
                        [](auto& settings) { settings.max_age_ns = 500 * kMillisecond; });
  open_session(signer, verifier);
  receiving.now.wall_ns += 3600 * kSecond;
  const auto next_verdict = [&] {
    sending.advance(100 * kMillisecond);
    receiving.advance(100 * kMillisecond);
    return verifier.judge(signer.sign(1).front());
  };

  for (int tenths = 1; tenths < 600; ++tenths) {
    CAPTURE(tenths);
    REQUIRE(next_verdict() == (tenths < 300 ? FLOWSIGN_ACCEPTED : FLOWSIGN_STALE));
  }
  receiving.now.wall_ns -= 3600 * kSecond;
  CHECK(next_verdict() == FLOWSIGN_ACCEPTED);
}

TEST_CASE_METHOD(
    TwoClocks,
    "a session that outlived a suspension survives a step back of the receiver's clock") {
  open_session(signer, verifier);
  sending.advance(3600 * kSecond);
  receiving.now.wall_ns += 3600 * kSecond;
  REQUIRE(judge_next() == FLOWSIGN_ACCEPTED);

  receiving.now.wall_ns -= 3600 * kSecond;
  CHECK(judge_next() == FLOWSIGN_ACCEPTED);
}

TEST_CASE_METHOD(TwoClocks,
                 "a receiver that is suspended while its clock is behind recovers with the clock") {
  open_session(signer, verifier);
  receiving.now.wall_ns -= 3600 * kSecond;
  sending.advance(60 * kSecond);
  receiving.now.wall_ns += 60 * kSecond;

  CHECK(judge_next() == FLOWSIGN_STALE);
  receiving.now.wall_ns += 3600 * kSecond;
  CHECK(judge_next() == FLOWSIGN_ACCEPTED);
}

TEST_CASE_METHOD(
    TwoClocks,
    "a wall clock that was ahead gives a session no time that the sender had not reached") {
  open_session(signer, verifier);
  receiving.now.wall_ns += 3600 * kSecond;
  REQUIRE(judge_next() == FLOWSIGN_ACCEPTED);
  receiving.now.wall_ns -= 3600 * kSecond;

  sending.advance(10 * kSecond);
  CHECK(judge_next() == FLOWSIGN_ACCEPTED);
  sending.advance(10 * kSecond);
  CHECK(judge_next() == FLOWSIGN_STALE);
}

TEST_CASE_METHOD(TwoClocks, "a sender cannot run its session's clock ahead") {
  for (int i = 0; i < 10; ++i) {
    verifier.push(signer.sign(1));
    sending.advance(10 * kSecond);
  }

  CHECK(verifier.origins.back().signed_ns == receiving.now.wall_ns + 10 * kSecond);
}

TEST_CASE_METHOD(
    TwoClocks,
    "the clock offset follows accepted blocks, and stale ones only when there are none") {
  const Bytes old = signer.sign(1).front();
  sending.advance(3600 * kSecond);
  receiving.advance(3602 * kSecond);

  CHECK(verifier.judge(old) == FLOWSIGN_STALE);
  CHECK(verifier->statistics().clock_offset() == 3602 * kSecond);
  verifier.push(signer.sign(1));
  verifier.judge(old);
  CHECK(verifier->statistics().clock_offset() == 2 * kSecond);
}

}  // namespace flowsign::core::testing
