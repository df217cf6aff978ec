#pragma once

#include <gmpxx.h>

#include "base/bytes.h"

namespace flowsign::comparison {

using Integer = mpz_class;

// Big-endian. Writing pads with zeros.
Integer read_integer(core::ByteView bytes);
void write_integer(core::MutableBytes bytes, const Integer& value);
core::Bytes integer_bytes(const Integer& value, size_t size);

// From 1 to bound - 1.
Integer random_below(const Integer& bound);
// Its top two bits are set, and it is `residue` modulo 8.
Integer random_prime(unsigned bits, unsigned residue);

Integer power(const Integer& base, const Integer& exponent, const Integer& modulus);
// Zero if there is none.
Integer inverse(const Integer& value, const Integer& modulus);
// Never negative, unlike %.
Integer modulo(const Integer& value, const Integer& modulus);
int jacobi(const Integer& value, const Integer& modulus);

// Two primes, 3 and 7 modulo 8, as Rabin–Williams needs and FFS can use.
struct FactoredModulus {
  explicit FactoredModulus(unsigned bits);

  Integer combine(const Integer& modulo_p, const Integer& modulo_q) const;
  // The root of a square that is itself a square.
  Integer square_root(const Integer& square) const;

  Integer p;
  Integer q;
  Integer n;
  Integer q_inverse;
};

}  // namespace flowsign::comparison
