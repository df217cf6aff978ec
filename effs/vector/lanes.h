// Eight 64-bit lanes on AVX-512 IFMA, taken in groups of one or two. tests/effs/plain_lanes.h
// spells out each operation in plain C++.
#pragma once

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

// Only the functions marked with this need the processor's support.
#define EFFS_USES_LANES [[gnu::target("avx512f,avx512ifma")]]

namespace effs::lanes {

using Lanes [[gnu::vector_size(64)]] = uint64_t;

inline bool available() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512ifma");
}

// `sum` plus the low or the high half of the 104-bit product of the low 52 bits of a and b.
EFFS_USES_LANES inline Lanes add_low_product(Lanes sum, Lanes a, Lanes b) {
  return Lanes(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

EFFS_USES_LANES inline Lanes add_high_product(Lanes sum, Lanes a, Lanes b) {
  return Lanes(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

// The full masks below keep gcc 12 from warning about the unmasked forms' undefined operand.

template <size_t Group>
EFFS_USES_LANES inline Lanes repeat(const void* group) {
  if constexpr (Group == 1) {
    long long word;
    std::memcpy(&word, group, sizeof word);
    return Lanes(_mm512_set1_epi64(word));
  } else {
    const __m128i pair = _mm_loadu_si128(static_cast<const __m128i*>(group));
    return Lanes(_mm512_maskz_broadcast_i32x4(0xffff, pair));
  }
}

template <size_t Group>
EFFS_USES_LANES inline Lanes repeat_first(Lanes a) {
  constexpr size_t kLast = Group - 1;
  const Lanes places{0, kLast, 0, kLast, 0, kLast, 0, kLast};
  return Lanes(_mm512_maskz_permutexvar_epi64(0xff, __m512i(places), __m512i(a)));
}

// Drops the first group of `a`, and takes in that of `next` at the end.
template <size_t Group>
EFFS_USES_LANES inline Lanes shift(Lanes a, Lanes next) {
  return Lanes(_mm512_maskz_alignr_epi64(0xff, __m512i(next), __m512i(a), Group));
}

// What the first group holds beyond 52 bits. The other lanes are zero.
template <size_t Group>
EFFS_USES_LANES inline Lanes first_carries(Lanes a) {
  return Lanes(_mm512_maskz_srli_epi64((1 << Group) - 1, __m512i(a), 52));
}

// Ordinary code overwrites the first sixteen registers soon, and the other sixteen hardly ever.
EFFS_USES_LANES inline void wipe_registers() {
  _mm256_zeroall();
  asm volatile(
      ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
      "  vpxord %%zmm\\n, %%zmm\\n, %%zmm\\n\n"
      ".endr" ::
          : "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24",
            "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31");
}

}  // namespace effs::lanes
