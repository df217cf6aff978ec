// Numbers as fixed arrays of GMP limbs, so that GMP never allocates and no copy escapes a wipe.
#pragma once

#include <gmp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "effs/effs.h"

namespace effs {

using Limb = mp_limb_t;
static_assert(GMP_NAIL_BITS == 0 && std::endian::native == std::endian::little,
              "numbers are encoded as the limbs lie in memory");

constexpr size_t limbs_for(size_t bits) {
  return (bits + GMP_LIMB_BITS - 1) / GMP_LIMB_BITS;
}

inline constexpr size_t kMaxLimbs = limbs_for(kMaxModulusBits);

using Number = std::array<Limb, kMaxLimbs>;    // fits n
using Half = std::array<Limb, kMaxLimbs / 2>;  // fits p or q

// 1 if `count` limbs, `stride` apart, are all zero. It reads them all.
inline unsigned is_blank(const Limb* limbs, size_t count, size_t stride) {
  Limb bits = 0;
  for (size_t i = 0; i < count; ++i) bits |= limbs[i * stride];
  return bits == 0;
}

// Modulo one limb.
inline Limb inverse_of_odd(Limb odd) {
  Limb inverse = odd;  // right in its low three bits; each Newton step doubles that
  for (int bits = 3; bits < GMP_LIMB_BITS; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

// Reads a little-endian number into `count` limbs.
inline void load(Limb* number, size_t count, ByteView bytes) {
  auto* raw = reinterpret_cast<uint8_t*>(number);
  std::memcpy(raw, bytes.data(), bytes.size());
  std::memset(raw + bytes.size(), 0, count * sizeof(Limb) - bytes.size());
}

inline ByteView bytes_of(const Limb* number, size_t size) {
  return {reinterpret_cast<const uint8_t*>(number), size};
}

inline void store(MutableBytes bytes, const Limb* number) {
  std::memcpy(bytes.data(), number, bytes.size());
}

inline bool bit_at(ByteView bytes, size_t index) {
  return ((bytes[index / 8] >> (index % 8)) & 1) != 0;
}

// Up to 16 bits, the first in the lowest place.
inline unsigned bits_at(ByteView bytes, size_t first, unsigned count) {
  unsigned window = 0;
  for (size_t byte = (first + count - 1) / 8 + 1; byte-- > first / 8;) {
    window = window << 8 | bytes[byte];
  }
  return (window >> (first % 8)) & ((1U << count) - 1);
}

}  // namespace effs
