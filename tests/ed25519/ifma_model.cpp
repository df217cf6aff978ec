// The probe again, with the IFMA instructions spelled out, so that any processor can test the
// field.
#include <immintrin.h>

#include <cstdint>

namespace {

// Adds to each lane the 52 bits of a product that start at bit `Shift`.
template <int Shift>
__m512i multiply_add(__m512i sum, __m512i a, __m512i b) {
  constexpr uint64_t kMask = (uint64_t{1} << 52) - 1;
  for (int lane = 0; lane < 8; ++lane) {
    const __uint128_t product = __uint128_t{a[lane] & kMask} * (b[lane] & kMask);
    sum[lane] = static_cast<long long>(sum[lane] + static_cast<uint64_t>(product >> Shift & kMask));
  }
  return sum;
}

}  // namespace

// NOLINTBEGIN: the same source must compile against the model, under names of its own.
#define _mm512_madd52lo_epu64 multiply_add<0>
#define _mm512_madd52hi_epu64 multiply_add<52>
#define _mm512_set1_epi64(value) (__m512i{} + (value))
#define IfmaField ModelledIfmaField
#define compute_in_lane compute_in_modelled_lane
#include "ed25519/ifma_probe.cpp"
// NOLINTEND
