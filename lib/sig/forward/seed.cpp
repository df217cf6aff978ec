#include "sig/forward/seed.h"

#include <sodium.h>

#include "base/secret.h"
#include "base/writer.h"

namespace flowsign::core {

Seed::Seed(ByteView bytes) {
  Writer(bytes_).bytes(bytes);
}

Seed Seed::random() {
  require_sodium();
  Seed seed;
  randombytes_buf(seed.bytes_.data(), kSeedSize);
  return seed;
}

Seed::~Seed() {
  sodium_memzero(bytes_.data(), kSeedSize);
}

// libsodium's SHA-256 wipes its state, which our faster kernels do not.
Seed Seed::child(uint8_t side) const {
  constexpr std::string_view kLabel = "flowsign/1/seed";
  std::array<uint8_t, 2 + kLabel.size() + kSeedSize> input;
  Writer(input).short_text(kLabel).u8(side).bytes(bytes_);
  Seed seed;
  crypto_hash_sha256(seed.bytes_.data(), input.data(), input.size());
  sodium_memzero(input.data(), input.size());
  return seed;
}

}  // namespace flowsign::core
