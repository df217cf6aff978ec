#include "bench/keys/bases.h"

#include <sodium.h>

#include "bench/effs/comparison/integers.h"
#include "sig/ecdsa.h"
#include "sig/rsa.h"

namespace flowsign::bench {
namespace {

using core::Bytes;
using core::Seed;

// A base over one of the product's schemes.
class StoredBase final : public core::BaseScheme {
 public:
  StoredBase(const core::Scheme& scheme, Bytes (*secret_material)(const Seed&))
      : scheme_(scheme),
        secret_material_(secret_material),
        sample_(derive(Seed::random())->public_key()) {}

  size_t public_size() const override { return sample_->material().size(); }
  size_t signature_size() const override { return sample_->signature_size(); }

  // A few seeds give no key: a scalar out of range, or a prime that does not suit e.
  core::SecretKeyRef derive(const Seed& seed) const override {
    for (Seed attempt = seed;; attempt = attempt.right()) {
      if (const auto key = scheme_.read_secret(secret_material_(attempt.left()))) return *key;
    }
  }

  core::PublicKeyRef open(core::ByteView material) const override {
    const auto key = scheme_.read_public(material);
    return key ? *key : nullptr;
  }

 private:
  const core::Scheme& scheme_;
  Bytes (*secret_material_)(const Seed&);
  core::PublicKeyRef sample_;
};

void write_seeded_prime(core::MutableBytes output, const Seed& seed) {
  randombytes_buf_deterministic(output.data(), output.size(), seed.view().data());
  output[0] |= 0xc0;
  comparison::Integer prime = comparison::read_integer(output);
  mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
  comparison::write_integer(output, prime);
}

Bytes seeded_rsa_material(const Seed& seed) {
  constexpr size_t kFactorSize = 128;
  Bytes material;
  core::Writer writer = core::Writer::appending(material);
  write_seeded_prime(writer.u32(65537).reserve(kFactorSize), seed.left());
  write_seeded_prime(writer.reserve(kFactorSize), seed.right());
  return material;
}

Bytes seeded_scalar(const Seed& seed) {
  return {seed.view().begin(), seed.view().end()};
}

}  // namespace

const core::BaseScheme& rsa_base() {
  static const StoredBase base(core::kRsa, seeded_rsa_material);
  return base;
}

const core::BaseScheme& ecdsa_base() {
  static const StoredBase base(core::kEcdsa, seeded_scalar);
  return base;
}

}  // namespace flowsign::bench
