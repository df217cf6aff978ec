#include <openssl/ec.h>
#include <openssl/obj_mac.h>
#include <sodium.h>

#include <atomic>
#include <thread>

#include "samples.h"
#include "sig/ecdsa.h"
#include "sig/ed25519.h"
#include "sig/effs.h"
#include "sig/openssl.h"
#include "sig/rsa.h"

namespace flowsign::core::testing {
namespace {

auto every_scheme() {
  return Catch::Generators::values<std::string>(
      {"ed25519", "ecdsa", "rsa", "effs", "effs-levels", "ed25519-fs"});
}

TEST_CASE("a signature holds for its message, and no bit or length of it can change") {
  const std::string name = GENERATE(every_scheme());
  CAPTURE(name);
  const SecretKeyRef key = sample_key(name);
  const PublicKeyRef half = value_of(parse_public_key(sample_text(name + ".pub")));
  const auto holds = [&](ByteView message, ByteView signature) {
    return half->verify(message, signature, half->levels()).has_value();
  };
  Bytes signature = signature_of(*key);
  CHECK(holds(kSomeMessage, signature));
  CHECK_FALSE(holds(kOtherMessage, signature));
  size_t accepted = 0;
  for (size_t bit = 0; bit < 8 * signature.size(); ++bit) {
    accepted += holds(kSomeMessage, with_bit_flipped(signature, bit)) ? 1 : 0;
  }
  CHECK(accepted == 0);
  CHECK_FALSE(holds(kSomeMessage, ByteView(signature).first(signature.size() - 1)));
  CHECK_FALSE(holds(kSomeMessage, Bytes(signature.size())));
  CHECK_FALSE(holds(kSomeMessage, {}));
  signature.push_back(0);
  CHECK_FALSE(holds(kSomeMessage, signature));
  CHECK_FALSE(key->sign(kSomeMessage, signature));
  CHECK(ERR_peek_error() == 0);
}

TEST_CASE("one key signs and verifies on several threads at once") {
  const SecretKeyRef key = sample_key(GENERATE(every_scheme()));
  const PublicKeyRef half = key->public_key();
  std::atomic<int> verified = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (uint32_t i = 0; i < 10; ++i) {
        const Bytes message = numbered_payload(i, 40);
        if (half->verify(message, signature_of(*key, message), half->levels())) ++verified;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(verified == 40);
}

TEST_CASE("Ed25519 gives the first signature of RFC 8032") {
  const auto from_hex = [](std::string_view hex) {
    Bytes bytes(hex.size() / 2);
    sodium_hex2bin(bytes.data(), bytes.size(), hex.data(), hex.size(), nullptr, nullptr, nullptr);
    return bytes;
  };
  const SecretKeyRef key = ed25519_from_seed(
      from_hex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"));
  CHECK(signature_of(*key, {}) ==
        from_hex("e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
                 "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"));
}

TEST_CASE("an ECDSA signature has only its low s") {
  const SecretKeyRef key = sample_key("ecdsa");
  const openssl::Owned<EC_GROUP, EC_GROUP_free> curve(
      EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  for (int i = 0; i < 32; ++i) {
    Bytes signature = signature_of(*key);
    CHECK(signature[32] < 0x80);
    CHECK(key->public_key()->verify(kSomeMessage, signature, 1));
    const openssl::Number s = openssl::public_number(ByteView(signature).last(32));
    BN_sub(s.get(), EC_GROUP_get0_order(curve.get()), s.get());
    openssl::store(*s, MutableBytes(signature).last(32));
    CHECK_FALSE(key->public_key()->verify(kSomeMessage, signature, 1));
  }
}

TEST_CASE("raising an eFFS level reads only the new level") {
  const SecretKeyRef key = sample_key("effs-levels");
  const PublicKeyRef half = key->public_key();
  CHECK(half->strength_bits(1) == 64);
  CHECK(half->strength_bits(2) == 112);
  const Bytes signature = signature_of(*key);
  CHECK(half->raise(kSomeMessage, signature, 1, 2));

  const Bytes first_altered = with_bit_flipped(signature, size_t{8} * 16);
  CHECK_FALSE(half->verify(kSomeMessage, first_altered, 1));
  CHECK(half->raise(kSomeMessage, first_altered, 1, 2));

  const Bytes second_altered = with_bit_flipped(signature, size_t{8} * (16 + 256));
  CHECK(half->verify(kSomeMessage, second_altered, 1));
  CHECK_FALSE(half->raise(kSomeMessage, second_altered, 1, 2));
}

TEST_CASE("material that is no key is refused") {
  for (const Scheme* scheme : {&kEd25519, &kEcdsa, &kRsa, &kEffs}) {
    for (const size_t size : {0, 1, 3, 33, 48, 260, 5000}) {
      CAPTURE(scheme->name, size);
      CHECK_FALSE(scheme->read_public(Bytes(size)));
      CHECK_FALSE(scheme->read_secret(Bytes(size)));
    }
  }
  Bytes small_order(32);
  small_order[0] = 1;
  CHECK_FALSE(kEd25519.read_public(small_order));
  CHECK_FALSE(kEcdsa.read_secret(Bytes(32)));
  CHECK_FALSE(kEcdsa.read_secret(Bytes(32, 0xff)));
  Bytes x_out_of_range(33, 0xff);
  x_out_of_range[0] = 2;
  CHECK_FALSE(kEcdsa.read_public(x_out_of_range));
  CHECK(ERR_peek_error() == 0);
}

TEST_CASE("a weak or damaged RSA key is refused") {
  const SecretKeyRef key = sample_key("rsa");
  const ByteView good = key->public_key()->material();
  check_refused(kRsa.read_public(good.first(4 + 128)), "2048 to 4096 bits");
  Bytes exponent_one(good.begin(), good.end());
  Writer(exponent_one).u32(1);
  CHECK_FALSE(kRsa.read_public(exponent_one));
  Bytes leading_zero(good.begin(), good.end());
  leading_zero.insert(leading_zero.begin() + 4, 0);
  CHECK_FALSE(kRsa.read_public(leading_zero));
  SecretBytes composite = key->material();
  composite.data()[60] ^= 1;
  check_refused(kRsa.read_secret(composite.view()), "not a valid RSA secret key");
}

}  // namespace
}  // namespace flowsign::core::testing
