// ElGamal's signature as he gave it, with full-length exponents, modulo RFC 3526's safe prime.
#include <openssl/bn.h>

#include "bench/effs/comparison/adapter.h"
#include "bench/effs/comparison/integers.h"

namespace flowsign::comparison {
namespace {

Integer standard_safe_prime() {
  core::Bytes bytes(kModulusSize);
  BIGNUM* prime = BN_get_rfc3526_prime_2048(nullptr);
  BN_bn2bin(prime, bytes.data());
  BN_free(prime);
  return read_integer(bytes);
}

// Modulo a safe prime every non-square but -1 generates the group. Two is passed over, because a
// generator that divides p - 1 allows forgeries.
Integer smallest_generator(const Integer& safe_prime) {
  Integer candidate = 3;
  while (jacobi(candidate, safe_prime) != -1) ++candidate;
  return candidate;
}

// A signature is r ‖ s, with g^h = y^r · r^s.
class ElGamal {
 public:
  static constexpr size_t kSignatureSize = 2 * kModulusSize;
  static constexpr core::Nanos kCheckTime = 7 * core::kMillisecond;

  core::Bytes public_bytes() const { return integer_bytes(y_, kModulusSize); }

  bool sign(const core::Digest& digest, core::MutableBytes signature) const {
    const Integer k = random_below(order_ - 1) | 1;  // odd, so that it has an inverse
    const Integer r = power(g_, k, p_);
    const Integer s = modulo((read_integer(digest) - x_ * r) * inverse(k, order_), order_);
    if (s == 0) return false;
    write_integer(signature.first(kModulusSize), r);
    write_integer(signature.last(kModulusSize), s);
    return true;
  }

  bool verify(const core::Digest& digest, core::ByteView signature) const {
    const Integer r = read_integer(signature.first(kModulusSize));
    const Integer s = read_integer(signature.last(kModulusSize));
    return 0 < r && r < p_ && 0 < s && s < order_ &&
           power(g_, read_integer(digest), p_) == power(y_, r, p_) * power(r, s, p_) % p_;
  }

 private:
  Integer p_ = standard_safe_prime();
  Integer order_ = p_ - 1;
  Integer g_ = smallest_generator(p_);
  Integer x_ = random_below(order_);
  Integer y_ = power(g_, x_, p_);
};

}  // namespace

Scheme make_elgamal() {
  const size_t key_size = 2 * kModulusSize + 1;  // p, a one-byte g, and x or y
  return {adapt<ElGamal>(), key_size, key_size};
}

}  // namespace flowsign::comparison
