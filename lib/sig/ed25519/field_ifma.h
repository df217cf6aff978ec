// Eight field elements side by side, for AVX-512 IFMA: five limbs in radix 2^51, one element a
// lane. Only a file compiled for that processor may include this.
//
// Bounds: the multiplier reads 52 bits, so every operation takes limbs below 2^52. Each ends with
// one round of carries, and gives limbs below 2^51 + 2^15.
#pragma once

#include <immintrin.h>

#include "sig/ed25519/words.h"

namespace flowsign::core::ed25519 {

using Lanes [[gnu::vector_size(64)]] = uint64_t;

struct IfmaField {
  static constexpr uint64_t kMask = (uint64_t{1} << 51) - 1;

  // From the four words of eight numbers below 2^255.
  [[gnu::always_inline]] static IfmaField from_words(Lanes w0, Lanes w1, Lanes w2, Lanes w3) {
    return {w0 & kMask, (w0 >> 51 | w1 << 13) & kMask, (w1 >> 38 | w2 << 26) & kMask,
            (w2 >> 25 | w3 << 39) & kMask, w3 >> 12};
  }

  IfmaField() = default;
  IfmaField(Lanes l0, Lanes l1, Lanes l2, Lanes l3, Lanes l4) : limbs{l0, l1, l2, l3, l4} {}
  // The same number in every lane.
  explicit IfmaField(const Words& w)
      : IfmaField(from_words(Lanes{} + w[0], Lanes{} + w[1], Lanes{} + w[2], Lanes{} + w[3])) {}

  [[gnu::always_inline]] friend IfmaField operator+(const IfmaField& a, const IfmaField& b) {
    const auto limb = [&](size_t i) { return a.limbs[i] + b.limbs[i]; };
    return carried(limb(0), limb(1), limb(2), limb(3), limb(4));
  }

  // Adds 4p, so that no limb goes below zero.
  [[gnu::always_inline]] friend IfmaField operator-(const IfmaField& a, const IfmaField& b) {
    const auto limb = [&](size_t i) { return a.limbs[i] + 4 * kMask - b.limbs[i]; };
    return carried(limb(0) - 4 * 18, limb(1), limb(2), limb(3), limb(4));
  }

  // Each column takes 19 times the one five places up, and stays below 2^61.
  [[gnu::always_inline]] friend IfmaField operator*(const IfmaField& a, const IfmaField& b) {
    Lanes nineteen = Lanes{} + 19;
    // Hidden from gcc, which would multiply by shifting. Tests also compile this without AVX-512.
#ifdef __AVX512F__
    asm("" : "+v"(nineteen));
#endif
    const auto limb = [&](size_t k) { return column(a, b, k) + nineteen * column(a, b, k + 5); };
    return carried(limb(0), limb(1), limb(2), limb(3), limb(4));
  }

  Lanes limbs[5];

 private:
  // Column k of the product, below 15 * 2^52. The upper half of two limbs' product starts at bit
  // 52, so it counts twice in the next column.
  [[gnu::always_inline]] static Lanes column(const IfmaField& a, const IfmaField& b, size_t k) {
    __m512i sum{};
#pragma GCC unroll 5
    for (size_t i = 0; i < 5; ++i) {
      const size_t j = k - 1 - i;
      if (j < 5) sum = _mm512_madd52hi_epu64(sum, __m512i(a.limbs[i]), __m512i(b.limbs[j]));
    }
    sum += sum;
#pragma GCC unroll 5
    for (size_t i = 0; i < 5; ++i) {
      const size_t j = k - i;
      if (j < 5) sum = _mm512_madd52lo_epu64(sum, __m512i(a.limbs[i]), __m512i(b.limbs[j]));
    }
    return Lanes(sum);
  }

  // From limbs below 2^61. The five carries do not wait for each other.
  [[gnu::always_inline]] static IfmaField carried(Lanes l0, Lanes l1, Lanes l2, Lanes l3,
                                                  Lanes l4) {
    const __m512i first =
        _mm512_madd52lo_epu64(__m512i(l0 & kMask), __m512i(l4 >> 51), _mm512_set1_epi64(19));
    return {Lanes(first), (l1 & kMask) + (l0 >> 51), (l2 & kMask) + (l1 >> 51),
            (l3 & kMask) + (l2 >> 51), (l4 & kMask) + (l3 >> 51)};
  }
};

}  // namespace flowsign::core::ed25519
