#include "bench/effs/comparison/schemes.h"

#include "bench/effs/comparison/ffs.h"
#include "support/catch.h"

namespace flowsign::comparison {

TEST_CASE("DSA, ElGamal and Rabin accept their own signatures and nothing near them") {
  const auto make = GENERATE(&make_dsa, &make_elgamal, &make_rabin);
  const core::SecretKeyRef key = make().key;
  const core::PublicKeyRef checker = key->public_key();
  const core::PublicKeyRef stranger = make().key->public_key();
  CHECK(checker->fingerprint() != stranger->fingerprint());

  core::Bytes signature(checker->signature_size());
  core::Bytes message{0};
  // Enough messages to meet each of Rabin's four cases.
  for (; message[0] < 16; ++message[0]) {
    REQUIRE(key->sign(message, signature));
    CHECK(checker->verify(message, signature, 1));
  }
  CHECK_FALSE(checker->verify(message, signature, 1));

  REQUIRE(key->sign(message, signature));
  CHECK_FALSE(stranger->verify(message, signature, 1));
  CHECK_FALSE(checker->verify(message, core::ByteView(signature).subspan(1), 1));
  CHECK_FALSE(checker->verify(message, core::Bytes(signature.size(), 0), 1));
  CHECK_FALSE(checker->verify(message, core::Bytes(signature.size(), 0xff), 1));
  for (size_t at = 0; at < signature.size(); at += signature.size() / 4 - 1) {
    core::Bytes altered = signature;
    altered[at] ^= 1;
    CHECK_FALSE(checker->verify(message, altered, 1));
  }
}

TEST_CASE("every variant of FFS signs what the basic one verifies") {
  const bool small_key = GENERATE(false, true);
  const FfsKey key(FactoredModulus(512), small_key);
  const Ffs basic(key, false, 1);
  for (const bool crt : {false, true}) {
    for (const unsigned table_bits : {1, 4, 7}) {
      FfsSignature signature = Ffs(key, crt, table_bits).sign(core::bytes_of("one"));
      CHECK(basic.verify(core::bytes_of("one"), signature));
      CHECK_FALSE(basic.verify(core::bytes_of("two"), signature));
      signature.y += 1;
      CHECK_FALSE(basic.verify(core::bytes_of("one"), signature));
    }
  }
}

}  // namespace flowsign::comparison
