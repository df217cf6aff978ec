#include <functional>

#include "effs/primes.h"
#include "fixtures.h"

namespace effs {
namespace {

// Why the real public key is refused once `change` has been made to it.
std::string refusal_after(const std::function<void(Bytes&)>& change) {
  Bytes encoded = encoding_of(real_key().public_key());
  change(encoded);
  try {
    PublicKey::parse(encoded);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

}  // namespace

TEST_CASE("the sizes are the paper's") {
  CHECK(Parameters{512, 128, 1}.signature_size() == 80);
  CHECK(Parameters{512, 64, 2}.signature_size() == 208);
  CHECK(Parameters{2048, 32, 4}.signature_size() == 1808);
  const SecretKey four = seeded_key({512, 128, 1}, {4, Sizes::kAnyForTesting});
  const SecretKey eight = seeded_key({512, 128, 1}, {8, Sizes::kAnyForTesting});
  CHECK(four.table_products() == 480);
  CHECK(eight.table_products() == 4080);
  CHECK(eight.table_bytes() == 261'120);
  CHECK(real_key().table_bytes() < 16'000'000);
}

TEST_CASE("a level is worth its challenge bits, up to what the modulus is worth") {
  CHECK(Parameters{2048, 32, 4}.strength_bits(1) == 32);
  CHECK(Parameters{2048, 32, 4}.strength_bits(3) == 96);
  CHECK(Parameters{2048, 32, 4}.strength_bits(4) == 112);
  CHECK(Parameters{3072, 256, 1}.strength_bits(1) == 128);
  CHECK(Parameters{4096, 128, 1}.strength_bits(1) == 128);
}

TEST_CASE("weak or oversized parameters are refused") {
  const auto parameters =
      GENERATE(Parameters{1024, 128, 1}, Parameters{2064, 128, 1}, Parameters{8192, 128, 1},
               Parameters{2048, 127, 1}, Parameters{2048, 129, 2}, Parameters{2048, 8, 17},
               Parameters{2048, 128, 0}, Parameters{2048, 0x8000'0040, 2});
  CHECK_THROWS_AS(SecretKey::generate(parameters), Error);
}

TEST_CASE("impossible tables are refused") {
  CHECK_THROWS_AS(SecretKey::generate({}, {.table_bits = 0}), Error);
  CHECK_THROWS_AS(SecretKey::generate({}, {.table_bits = 17}), Error);
  CHECK_THROWS_AS(SecretKey::generate({4096, 256, 1}, {.table_bits = 16}), Error);
}

TEST_CASE("a seed decides the key, and generation does not repeat") {
  const Parameters small{256, 16, 1};
  CHECK(encoding_of(seeded_key(small)) == encoding_of(seeded_key(small)));
  CHECK(encoding_of(seeded_key(small)) != encoding_of(seeded_key(small, kToyOptions, 1)));
  CHECK(encoding_of(SecretKey::generate(small, kToyOptions)) !=
        encoding_of(SecretKey::generate(small, kToyOptions)));
}

TEST_CASE("a parsed key is the same key, whatever its tables and kernel") {
  const auto arithmetic = GENERATE(Arithmetic::kPortable, Arithmetic::kScalar);
  const SecretKey parsed =
      SecretKey::parse(encoding_of(real_key()), {.table_bits = 3, .arithmetic = arithmetic});
  CHECK(encoding_of(parsed.public_key()) == encoding_of(real_key().public_key()));
  CHECK(PublicKey::parse(real_key().public_key().encoded()).verify(kMessage, signature_of(parsed)));
}

TEST_CASE("a toy key is refused unless asked for") {
  const SecretKey toy = seeded_key({512, 128, 1});
  CHECK_THROWS_AS(SecretKey::parse(encoding_of(toy)), Error);
  CHECK_THROWS_AS(PublicKey::parse(toy.public_key().encoded()), Error);
}

TEST_CASE("a damaged secret key is refused") {
  const Bytes sound = encoding_of(real_key());
  for (const size_t at : {size_t{0}, kHeaderSize, kHeaderSize + 50, sound.size() - 50}) {
    Bytes damaged = sound;
    damaged[at] ^= 2;
    CHECK_THROWS_AS(SecretKey::parse(damaged), Error);
  }
  CHECK_THROWS_AS(SecretKey::parse(ByteView(sound).first(sound.size() - 1)), Error);
}

TEST_CASE("a malformed public key is refused, with the reason") {
  constexpr size_t kMapAt = kHeaderSize + 256;
  const auto with_modulus = [](const mpz_class& n) {
    return refusal_after([&](Bytes& key) { put_integer({&key[kHeaderSize], 256}, n); });
  };
  const mpz_class n = modulus_of(real_key().public_key());
  const mpz_class root = sqrt(n) | 1;
  CHECK(with_modulus(n) == "accepted");
  CHECK(mentions(with_modulus(0), "stated length"));
  CHECK(mentions(with_modulus(n + 1), "1 modulo 4"));
  CHECK(mentions(with_modulus(n / 8 * 4 + 1), "stated length"));
  CHECK(mentions(with_modulus(root * root), "is a square"));
  CHECK(mentions(with_modulus(n / 24 * 24 + 9), "small factor"));

  CHECK(mentions(refusal_after([](Bytes& key) { key[0] = 2; }), "version"));
  CHECK(mentions(refusal_after([](Bytes& key) { key[3] += 1; }), "k primes"));
  CHECK(mentions(refusal_after([](Bytes& key) { key.push_back(0); }), "extra bytes"));
  CHECK(mentions(refusal_after([](Bytes& key) { key.resize(1000, 1); }), "extra bytes"));
  CHECK(mentions(refusal_after([](Bytes& key) { key[kMapAt] = key[kMapAt + 1] = 0xff; }),
                 "not a square"));
  for (size_t size = 0; size < real_key().public_key().encoded().size(); ++size) {
    CHECK(refusal_after([&](Bytes& key) { key.resize(size); }) != "accepted");
  }
}

TEST_CASE("every small prime fits 16 bits") {
  CHECK(small_primes()[24] == 97);
  CHECK(small_primes().back() == 17'863);
}

}  // namespace effs
