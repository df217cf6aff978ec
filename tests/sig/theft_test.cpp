// A thief takes a real key's file in period 5, and wants a flow to pass as one of period 4.
#include "samples.h"
#include "sig/ed25519.h"
#include "sig/forward/seed.h"

namespace flowsign::core::testing {
namespace {

constexpr uint32_t kTheftPeriod = 5;

// The stolen key in a signer that no longer minds its period.
struct ThievesKey final : SecretKey {
  PublicKeyRef public_key() const override { return stolen->public_key(); }
  bool sign(ByteView message, MutableBytes signature) const override {
    const bool done = stolen->sign(message, signature);
    if (relabel) Writer(signature).u32(kTheftPeriod - 1);
    return done;
  }

  SecretKeyRef stolen;
  bool relabel = false;
};

struct Theft {
  Theft() {
    const SecretKeyRef evolved = value_of(original->evolve(start_of_period(kTheftPeriod)));
    key->stolen = value_of(parse_secret_key(text_of(encode_secret_key(*evolved).view())));
    clock.now.wall_ns = start_of_period(kTheftPeriod) - 100 * kMillisecond;
  }

  SecretKeyRef original = value_of(generate_key(forward_settings(16)));
  std::shared_ptr<ThievesKey> key = std::make_shared<ThievesKey>();
  Clock clock;  // at the very end of period 4
};

// The periods whose signing keys follow from any 32 bytes of the loot.
std::vector<uint32_t> periods_given_by(ByteView loot, const SecretKey& original) {
  std::vector<Seed> seeds;
  for (size_t at = 0; at + kSeedSize <= loot.size(); ++at) {
    const size_t first = seeds.size();
    seeds.emplace_back(loot.subspan(at, kSeedSize));
    for (size_t i = first; i < first + 15; ++i) {
      seeds.push_back(seeds[i].left());
      seeds.push_back(seeds[i].right());
    }
  }
  std::vector<uint32_t> periods;
  for (uint32_t period = 0; period < 16; ++period) {
    const SecretKeyRef key = value_of(original.evolve(start_of_period(period)));
    const Seed own(key->material().view().subspan(48 + 4 + 4 * kSeedSize, kSeedSize));
    REQUIRE(mentions(text_of(signature_of(*key)),
                     text_of(ed25519_from_seed(own.view())->public_key()->material())));
    const auto is_own = [&](const Seed& seed) { return same_bytes(seed.view(), own.view()); };
    if (std::any_of(seeds.begin(), seeds.end(), is_own)) periods.push_back(period);
  }
  return periods;
}

TEST_CASE("a stolen file holds the present and the future, and no earlier secret") {
  const Theft theft;
  CHECK(periods_given_by(theft.key->stolen->material().view(), *theft.original) ==
        std::vector<uint32_t>{5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
}

TEST_CASE("a thief cannot date a block in the period before") {
  Theft theft;
  theft.key->relabel = GENERATE(false, true);
  const auto chaining =
      GENERATE(FLOWSIGN_CHAINING_TREE, FLOWSIGN_CHAINING_EACH, FLOWSIGN_CHAINING_SPLICED);
  const auto chain = [&](flowsign_signer_settings& settings) { settings.chaining = chaining; };
  const SecretKeyRef honest_key = value_of(theft.original->evolve(theft.clock.now.wall_ns));
  TestSigner honest(theft.clock, honest_key, chain, {.seed = 2, .ticket_segments = 4});
  TestSigner thief(theft.clock, theft.key, chain);
  TestVerifier verifier(theft.clock, trusting({theft.original}));
  verifier.push(honest.sign(3));
  verifier.push(thief.sign(3, 30));
  CHECK(verifier.delivered == honest.sent);
}

TEST_CASE("a thief cannot splice the period before under a signature of the present one") {
  Theft theft;
  theft.key->relabel = GENERATE(false, true);
  TestSigner thief(theft.clock, theft.key, splice);
  Wire wire = thief.sign(2);
  theft.key->relabel = false;
  theft.clock.advance(200 * kMillisecond);
  append(wire, thief.sign(1));
  append(wire, thief.sign(1));

  TestVerifier verifier(theft.clock, trusting({theft.original}));
  verifier.push(wire);
  CHECK(verifier.count(FLOWSIGN_VERIFIER_BLOCKS_SPLICED) == 1);
  CHECK(verifier.delivered == Wire{thief.sent[2], thief.sent[3]});

  TestVerifier court(theft.clock, trusting({theft.original}), [](auto& settings) {
    settings.stored = 1;
    settings.compromised_at_ns = start_of_period(kTheftPeriod) + 50 * kSecond;
  });
  court.push(wire);
  CHECK(court.verdicts.size() == wire.size());
  CHECK(court.delivered.empty());
}

}  // namespace
}  // namespace flowsign::core::testing
