#include "sig/ed25519.h"

#include "support/catch.h"
#include "support/flow_ends.h"

namespace flowsign::core::testing {
namespace {

struct Form {
  flowsign_chaining chaining;
  bool rtp;
};

// The second block of a flow, so that a spliced path has something to splice to.
Wire block_of_five(const Clock& clock, const SecretKeyRef& key, Form form) {
  TestSigner signer(clock, key, [=](auto& settings) {
    settings.chaining = form.chaining;
    settings.rtp = form.rtp;
  });
  for (uint32_t i = 0; i < 7; ++i) {
    signer.push(numbered_payload(0x8021'0000 + i, 14));
    if (i == 1) signer.flush();
  }
  return signer.flush();
}

Wire alterations_of(const Bytes& genuine) {
  Wire altered;
  for (size_t bit = 0; bit < 8 * genuine.size(); ++bit) {
    altered.push_back(with_bit_flipped(genuine, bit));
  }
  for (ptrdiff_t cut = 1; cut <= std::ssize(genuine); ++cut) {
    altered.emplace_back(genuine.begin(), genuine.end() - cut);
    altered.emplace_back(genuine.begin() + cut, genuine.end());
  }
  for (size_t at = 0; at <= genuine.size(); ++at) {
    Bytes& longer = altered.emplace_back(genuine);
    longer.insert(longer.begin() + static_cast<ptrdiff_t>(at), 0);
  }
  return altered;
}

void check_alterations_are_refused(const SecretKeyRef& key, Form form, bool warm) {
  CAPTURE(form.chaining, form.rtp, warm);
  Clock clock;
  const Wire block = block_of_five(clock, key, form);
  // With no age test and a budget that refills, nothing but the cryptography can refuse them.
  TestVerifier verifier(clock, trusting({key}),
                        [](auto& settings) { settings.max_age_ns = kNever; });
  const Bytes& genuine = block[std::min<size_t>(2, block.size() - 2)];
  // The neighbour leaves only the leaf to hash; the far leaf leaves most of the path.
  if (warm) verifier.push(Wire{form.rtp ? block[3] : block.back()});

  for (const Bytes& altered : alterations_of(genuine)) {
    clock.advance(kMillisecond);
    verifier.judge(altered);
  }

  CHECK(verifier.count(FLOWSIGN_ACCEPTED) == (warm ? 1 : 0));
  CHECK(verifier.count(FLOWSIGN_OVER_BUDGET) == 0);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_SESSIONS) == (warm ? 1 : 0));
  CHECK(verifier.count(FLOWSIGN_VERIFIER_LOST) == 0);
  verifier.push(block);
  CHECK(verifier.delivered.size() == block.size());
}

}  // namespace

TEST_CASE("flipping any bit, cutting or extending gets a datagram rejected, cold and warm") {
  const Form form =
      GENERATE(Form{FLOWSIGN_CHAINING_TREE, false}, Form{FLOWSIGN_CHAINING_TREE, true},
               Form{FLOWSIGN_CHAINING_EACH, false}, Form{FLOWSIGN_CHAINING_SPLICED, false});
  check_alterations_are_refused(ed25519_from_seed(Bytes(32, 7)), form, GENERATE(false, true));
}

TEST_CASE("an altered datagram amid its block is rejected, and the block is not") {
  const Clock clock;
  const auto key = fake_key();
  const Wire block = block_of_five(clock, key, {FLOWSIGN_CHAINING_TREE, GENERATE(false, true)});
  std::vector<bool> expected(6, true);
  expected[2] = false;

  for (const Bytes& altered : alterations_of(block[2])) {
    TestVerifier verifier(clock, trusting({key}));
    verifier.push(Wire{block[0], block[1], altered, block[3], block[4], block[2]});
    std::vector<bool> accepted;
    for (const auto verdict : verifier.verdicts) accepted.push_back(verdict == FLOWSIGN_ACCEPTED);
    REQUIRE(accepted == expected);
  }
}

TEST_CASE("an altered copy of an accepted datagram is forged, and costs no check") {
  const Clock clock;
  const auto key = fake_key();
  const Wire block = TestSigner(clock, key).sign(4);
  TestVerifier verifier(clock, trusting({key}));
  verifier.push(block);

  CHECK(verifier.judge(block[1]) == FLOWSIGN_REPLAYED);
  CHECK(verifier.judge(with_bit_flipped(block[1], 3)) == FLOWSIGN_FORGED);
  CHECK(verifier.checks() == 1);
}

TEST_CASE("a rejection names its cause") {
  Clock clock;
  const auto key = fake_key();
  const Bytes genuine = TestSigner(clock, key).sign(1).front();
  TestVerifier verifier(clock, trusting({key}));
  const auto says = [&](const char* words) {
    return verifier->explain().find(words) != std::string::npos;
  };
  CHECK(verifier->explain().empty());

  SECTION("an unsigned flow") {
    CHECK(verifier.judge(Bytes(1316, 0x47)) == FLOWSIGN_MALFORMED);
    CHECK(verifier.judge({}) == FLOWSIGN_MALFORMED);
    CHECK(says("unsigned"));
  }
  SECTION("another key") {
    CHECK(verifier.judge(TestSigner(clock, fake_key({.name = 2})).sign(1).front()) ==
          FLOWSIGN_UNKNOWN_KEY);
    CHECK(says("another key"));
  }
  SECTION("another stream") {
    TestSigner other(clock, key, [](auto& settings) { settings.stream = "other"; });
    CHECK(verifier.judge(other.sign(1).front()) == FLOWSIGN_WRONG_STREAM);
    CHECK(says("another stream name"));
  }
  SECTION("another clock") {
    clock.now.wall_ns += 75 * kSecond;
    CHECK(verifier.judge(genuine) == FLOWSIGN_STALE);
    CHECK(says("off by 75 s"));
    clock.now.wall_ns -= 75 * kSecond;
  }

  CHECK(verifier.checks() == 0);
  CHECK(verifier.judge(genuine) == FLOWSIGN_ACCEPTED);
  CHECK(verifier->explain().empty());
}

TEST_CASE("a packet of one stream does not pass on another that has the same hint") {
  const auto chaining = GENERATE(FLOWSIGN_CHAINING_TREE, FLOWSIGN_CHAINING_SPLICED);
  std::string twin = "0";
  for (int i = 1; stream_hint(twin) != stream_hint(kTestStream); ++i) twin = std::to_string(i);
  const Clock clock;
  const auto key = fake_key();
  TestSigner signer(clock, key, [&](auto& settings) {
    settings.stream = twin.c_str();
    settings.chaining = chaining;
  });

  CHECK(TestVerifier(clock, trusting({key})).judge(signer.sign(1).front()) == FLOWSIGN_FORGED);
}

}  // namespace flowsign::core::testing
