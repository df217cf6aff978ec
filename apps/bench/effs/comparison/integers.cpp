#include "bench/effs/comparison/integers.h"

#include <sodium.h>

#include "base/secret.h"

namespace flowsign::comparison {
namespace {

size_t size_of(const Integer& value) {
  return value == 0 ? 0 : (mpz_sizeinbase(value.get_mpz_t(), 2) + 7) / 8;
}

}  // namespace

Integer read_integer(core::ByteView bytes) {
  Integer value;
  mpz_import(value.get_mpz_t(), bytes.size(), 1, 1, 0, 0, bytes.data());
  return value;
}

void write_integer(core::MutableBytes bytes, const Integer& value) {
  std::memset(bytes.data(), 0, bytes.size());
  mpz_export(bytes.last(size_of(value)).data(), nullptr, 1, 1, 0, 0, value.get_mpz_t());
}

core::Bytes integer_bytes(const Integer& value, size_t size) {
  core::Bytes bytes(size);
  write_integer(bytes, value);
  return bytes;
}

Integer random_below(const Integer& bound) {
  core::require_sodium();
  core::Bytes bytes(size_of(bound) + 16);
  randombytes_buf(bytes.data(), bytes.size());
  return read_integer(bytes) % (bound - 1) + 1;
}

Integer random_prime(unsigned bits, unsigned residue) {
  const Integer quarter = Integer(1) << (bits - 2);
  while (true) {
    Integer candidate = 3 * quarter + random_below(quarter) / 8 * 8 + residue;
    if (mpz_probab_prime_p(candidate.get_mpz_t(), 25) != 0) return candidate;
  }
}

Integer power(const Integer& base, const Integer& exponent, const Integer& modulus) {
  Integer result;
  mpz_powm(result.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

Integer inverse(const Integer& value, const Integer& modulus) {
  Integer result;
  if (mpz_invert(result.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t()) == 0) return 0;
  return result;
}

Integer modulo(const Integer& value, const Integer& modulus) {
  Integer result;
  mpz_mod(result.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

int jacobi(const Integer& value, const Integer& modulus) {
  return mpz_jacobi(value.get_mpz_t(), modulus.get_mpz_t());
}

FactoredModulus::FactoredModulus(unsigned bits)
    : p(random_prime(bits / 2, 3)),
      q(random_prime(bits / 2, 7)),
      n(p * q),
      q_inverse(inverse(q, p)) {}

Integer FactoredModulus::combine(const Integer& modulo_p, const Integer& modulo_q) const {
  return modulo_q + q * modulo((modulo_p - modulo_q) * q_inverse, p);
}

Integer FactoredModulus::square_root(const Integer& square) const {
  return combine(power(square, (p + 1) / 4, p), power(square, (q + 1) / 4, q));
}

}  // namespace flowsign::comparison
