#include "sig/forward/scheduled.h"

#include "base/limits/keys.h"
#include "samples.h"
#include "sig/forward/period_signature.h"

namespace flowsign::core::testing {
namespace {

TEST_CASE("a key follows the clock through its file, and its public half stays") {
  const uint32_t periods = GENERATE(2U, 5U, 16U);
  SecretKeyRef key = value_of(generate_key(forward_settings(periods)));
  const PublicKeyRef half = value_of(parse_public_key(encode_public_key(*key->public_key())));
  CHECK(half->lifetime().begin == kStartOfTest);
  CHECK(half->lifetime().end == start_of_period(periods));
  for (uint32_t period = 0; period < periods; ++period) {
    for (const Nanos time : {start_of_period(period), start_of_period(period + 1) - 1}) {
      key = value_of(key->evolve(time));
      key = value_of(parse_secret_key(text_of(encode_secret_key(*key).view())));
      const KeyPeriod span = half->verify(kSomeMessage, signature_of(*key), 1).value();
      CHECK(span.begin == start_of_period(period));
      CHECK(span.end == start_of_period(period + 1));
      CHECK(key->period().end == span.end);
      CHECK(key->public_key()->fingerprint() == half->fingerprint());
    }
  }
}

TEST_CASE("a key goes neither back nor past its end") {
  const SecretKeyRef fresh = value_of(generate_key(forward_settings(5)));
  const SecretKeyRef key = value_of(fresh->evolve(start_of_period(3)));
  check_refused(fresh->evolve(kStartOfTest - 1), "begins at 2027-01-15T08:00:00Z");
  check_refused(key->evolve(start_of_period(3) - 1), "has forgotten all before");
  check_refused(key->evolve(start_of_period(5)), "ended at");
  check_refused(key->evolve(kNever), "ended at");
  check_refused(key->evolve(INT64_MIN), "check the clock");
  check_refused(sample_key("ed25519")->evolve(kStartOfTest), "not forward-secure");
}

TEST_CASE("the spare leaves of the tree are no periods") {
  const SecretKeyRef key = value_of(generate_key(forward_settings(5)));
  SecretBytes longer = key->material();
  Writer(longer.bytes().subspan(12)).u32(8);
  const SecretKeyRef late =
      value_of(value_of(kForwardSecure.read_secret(longer.view()))->evolve(start_of_period(6)));
  CHECK(late->public_key()->verify(kSomeMessage, signature_of(*late), 1));
  CHECK_FALSE(key->public_key()->verify(kSomeMessage, signature_of(*late), 1));
}

TEST_CASE("a damaged secret is refused on loading, or else when its turn comes") {
  const SecretKeyRef key = value_of(generate_key(forward_settings(8)));
  const auto damaged_at = [&](size_t offset) {
    SecretBytes material = key->material();
    material.data()[offset] ^= 1;
    return kForwardSecure.read_secret(material.view());
  };
  constexpr size_t kSeeds = 48 + 4;
  check_refused(damaged_at(20), "damaged");
  check_refused(damaged_at(kSeeds - 1), "damaged");
  check_refused(damaged_at(kSeeds + 3 * kSeedSize), "damaged");
  check_refused(value_of(damaged_at(kSeeds))->evolve(start_of_period(1)), "damaged");
  check_refused(kForwardSecure.read_secret(key->material().view().first(200)), "damaged");
}

TEST_CASE("a schedule has limits") {
  check_refused(generate_key(forward_settings(1)), "2 to 65,536");
  check_refused(generate_key(forward_settings(kMaxKeyPeriods + 1)), "2 to 65,536");
  flowsign_key_settings settings = forward_settings(8);
  settings.key_period_s = UINT32_MAX;
  check_refused(generate_key(settings), "2200");
  settings = forward_settings(8);
  settings.start_ns = 0;
  check_refused(generate_key(settings), "needs a start");
  CHECK_FALSE(kForwardSecure.read_public(Bytes(48, 0xff)));
}

}  // namespace
}  // namespace flowsign::core::testing
