#pragma once

#include "bench/effs/comparison/schemes.h"
#include "hash/sha256.h"

namespace flowsign::comparison {

inline constexpr unsigned kModulusBits = 2048;
inline constexpr size_t kModulusSize = kModulusBits / 8;

// Makes flowsign keys from an algorithm that has kSignatureSize, kCheckTime, public_bytes(), and
// sign and verify over a digest and a signature of the right size.
template <typename Algorithm>
core::SecretKeyRef adapt() {
  struct Public : core::PublicKey {
    Algorithm algorithm;
    core::Digest digest = core::sha256(algorithm.public_bytes());

    const core::Digest& fingerprint() const override { return digest; }
    size_t signature_size() const override { return Algorithm::kSignatureSize; }
    unsigned strength_bits(unsigned) const override { return 112; }
    core::Nanos nominal_check_time() const override { return Algorithm::kCheckTime; }
    std::optional<core::KeyPeriod> verify(core::ByteView message, core::ByteView signature,
                                          unsigned) const override {
      if (signature.size() != signature_size()) return std::nullopt;
      if (!algorithm.verify(core::sha256(message), signature)) return std::nullopt;
      return core::KeyPeriod{};
    }
  };
  struct Secret : core::SecretKey {
    std::shared_ptr<const Public> shared = std::make_shared<Public>();

    core::PublicKeyRef public_key() const override { return shared; }
    bool slow() const override { return true; }
    bool sign(core::ByteView message, core::MutableBytes signature) const override {
      return signature.size() == Algorithm::kSignatureSize &&
             shared->algorithm.sign(core::sha256(message), signature);
    }
  };
  return std::make_shared<Secret>();
}

}  // namespace flowsign::comparison
