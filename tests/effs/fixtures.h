#pragma once

#include <gmpxx.h>

#include <array>

#include "effs/effs.h"
#include "effs/encoding.h"
#include "support/catch.h"

namespace effs {

using Bytes = std::vector<uint8_t>;

inline constexpr KeyOptions kToyOptions{.table_bits = 4, .sizes = Sizes::kAnyForTesting};
inline const Bytes kMessage{'f', 'l', 'o', 'w'};

inline SecretKey seeded_key(const Parameters& parameters, const KeyOptions& options = kToyOptions,
                            uint8_t seed = 0) {
  return SecretKey::from_seed(std::array<uint8_t, kSeedSize>{seed}, parameters, options);
}

// The default parameters and tables.
inline const SecretKey& real_key() {
  static const SecretKey key = seeded_key({}, {});
  return key;
}

// Primes of this size take long to find, so tests share one key.
inline const SecretKey& largest_key() {
  static const SecretKey key = seeded_key({kMaxModulusBits, 8, 4});
  return key;
}

inline Bytes signature_of(const SecretKey& key, ByteView message = kMessage) {
  Bytes signature(key.public_key().parameters().signature_size());
  REQUIRE(key.sign(message, signature));
  return signature;
}

inline Bytes encoding_of(const SecretKey& key) {
  Bytes encoded(key.encoded_size());
  key.encode(encoded);
  return encoded;
}

inline Bytes encoding_of(const PublicKey& key) {
  return {key.encoded().begin(), key.encoded().end()};
}

inline mpz_class integer_of(ByteView bytes) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), bytes.size(), -1, 1, 0, 0, bytes.data());
  return value;
}

inline void put_integer(MutableBytes bytes, const mpz_class& value) {
  REQUIRE(mpz_sizeinbase(value.get_mpz_t(), 2) <= 8 * bytes.size());
  std::fill(bytes.begin(), bytes.end(), 0);
  mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, value.get_mpz_t());
}

inline mpz_class modulus_of(const PublicKey& key) {
  return integer_of(key.encoded().subspan(kHeaderSize, key.parameters().modulus_size()));
}

}  // namespace effs
