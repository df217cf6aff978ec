#include <algorithm>

#include "effs/effs.h"
#include "effs/encoding.h"

namespace effs {
namespace {

constexpr uint8_t kVersion = 1;

// The usual estimates for the number field sieve.
unsigned factoring_bits(unsigned modulus_bits) {
  if (modulus_bits >= 4096) return 152;
  if (modulus_bits >= 3072) return 128;
  if (modulus_bits >= 2048) return 112;
  return modulus_bits >= 1024 ? 80 : 0;
}

}  // namespace

void Parameters::validate(Sizes sizes) const {
  const bool secure = sizes == Sizes::kSecure;
  if (secure && modulus_bits != 2048 && modulus_bits != 3072 && modulus_bits != 4096) {
    throw Error("an eFFS modulus has 2048, 3072 or 4096 bits");
  }
  if (modulus_bits == 0 || modulus_bits % 16 != 0 || modulus_bits > kMaxModulusBits) {
    throw Error("an eFFS modulus has a multiple of 16 bits, up to 4096");
  }
  if (t == 0 || t > kMaxLevels) throw Error("an eFFS key has 1 to 16 levels");
  if (k == 0 || k > kMaxChallengeBits / t || (secure && k * t < kMinChallengeBits)) {
    throw Error("an eFFS key has 128 to 256 challenge bits over all its levels");
  }
}

unsigned Parameters::strength_bits(unsigned level) const {
  return std::min(k * std::min(level, t), factoring_bits(modulus_bits));
}

Header encode_header(const Parameters& parameters) {
  const auto byte = [](unsigned value) { return static_cast<uint8_t>(value); };
  return {kVersion,           byte(parameters.modulus_bits), byte(parameters.modulus_bits >> 8),
          byte(parameters.k), byte(parameters.k >> 8),       byte(parameters.t)};
}

Parameters parse_header(ByteView key, Sizes sizes) {
  if (key.size() < kHeaderSize) throw Error("the eFFS key is cut short");
  if (key[0] != kVersion) throw Error("the eFFS key is of an unknown version");
  const auto pair_at = [&](size_t at) { return unsigned{key[at]} | unsigned{key[at + 1]} << 8; };
  const Parameters parameters{.modulus_bits = pair_at(1), .k = pair_at(3), .t = key[5]};
  parameters.validate(sizes);
  return parameters;
}

}  // namespace effs
