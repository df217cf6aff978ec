// What a signature scheme provides so that its keys can be made and stored.
#pragma once

#include <flowsign/keys.h>

#include "sig/key.h"

namespace flowsign::core {

enum class Half { kPublic, kSecret };

struct Scheme {
  std::string_view name;
  Result<SecretKeyRef> (*generate)(const flowsign_key_settings& settings);
  Result<PublicKeyRef> (*read_public)(ByteView material);
  Result<SecretKeyRef> (*read_secret)(ByteView material);
};

// Null for a name that this release does not know.
const Scheme* find_scheme(std::string_view name);

inline Error bad_format(std::string message) {
  return {FLOWSIGN_BAD_FORMAT, std::move(message)};
}

// The time of a modular product grows with the square of its length.
inline Nanos scaled_to_modulus(Nanos at_2048_bits, unsigned bits) {
  return at_2048_bits * bits / 2048 * bits / 2048;
}

inline constexpr std::string_view kFingerprintLabel = "flowsign/1/key";

// Leaves no copy of `material` behind, so it may be secret.
Digest hash_material(std::string_view label, std::string_view scheme, ByteView material);

// A public key that is its scheme's name and some bytes.
class StoredPublicKey : public PublicKey {
 public:
  StoredPublicKey(const Scheme& scheme, ByteView material)
      : scheme_(scheme.name),
        material_(material.begin(), material.end()),
        fingerprint_(hash_material(kFingerprintLabel, scheme.name, material)) {}

  const Digest& fingerprint() const final { return fingerprint_; }
  std::string_view scheme() const final { return scheme_; }
  ByteView material() const final { return material_; }

 protected:
  // What verify() returns for a key without periods.
  static std::optional<KeyPeriod> for_all_time(bool valid) {
    return valid ? std::optional(KeyPeriod{}) : std::nullopt;
  }

 private:
  std::string_view scheme_;
  Bytes material_;
  Digest fingerprint_;
};

}  // namespace flowsign::core
