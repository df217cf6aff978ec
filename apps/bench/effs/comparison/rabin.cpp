// Rabin's signature in Williams's form: of h, -h, 2h and -2h exactly one is a square modulo n, and
// the signature is its root.
#include <sodium.h>

#include "bench/effs/comparison/adapter.h"
#include "bench/effs/comparison/integers.h"

namespace flowsign::comparison {
namespace {

// Stretched to nearly the length of n: short values could be factored, and their roots combined.
Integer full_domain_hash(const core::Digest& digest) {
  std::array<uint8_t, kModulusSize - 1> bytes;
  randombytes_buf_deterministic(bytes.data(), bytes.size(), digest.data());
  return read_integer(bytes);
}

class Rabin {
 public:
  static constexpr size_t kSignatureSize = kModulusSize;
  static constexpr core::Nanos kCheckTime = 4 * core::kMicrosecond;

  core::Bytes public_bytes() const { return integer_bytes(key_.n, kModulusSize); }

  bool sign(const core::Digest& digest, core::MutableBytes signature) const {
    Integer square = full_domain_hash(digest);
    if (jacobi(square, key_.n) == -1) square *= 2;
    if (jacobi(square, key_.p) == -1) square = key_.n - square;
    const Integer root = key_.square_root(square);
    write_integer(signature, root <= half_n_ ? root : Integer(key_.n - root));
    return true;
  }

  bool verify(const core::Digest& digest, core::ByteView signature) const {
    const Integer root = read_integer(signature);
    if (root > half_n_) return false;
    Integer square = root * root % key_.n;
    if (square > half_n_) square = key_.n - square;
    const Integer hash = full_domain_hash(digest);
    return square == hash || square == 2 * hash;
  }

 private:
  FactoredModulus key_{kModulusBits};
  Integer half_n_ = key_.n / 2;
};

}  // namespace

Scheme make_rabin() {
  return {adapt<Rabin>(), kModulusSize, kModulusSize};
}

}  // namespace flowsign::comparison
