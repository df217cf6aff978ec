// Lanes on the x86 SHA extensions.
#include <immintrin.h>

#include "hash/kernels.h"
#include "hash/lanes.h"

namespace flowsign::core {
namespace {

struct ShaNi {
  // Two nearly fill the unit. More spill registers, and lose when the core's other thread is busy.
  static constexpr size_t kLanes = 2;

  using Words = __m128i;

  // The order that the instructions want, first letter in the highest word.
  struct State {
    __m128i abef;
    __m128i cdgh;
  };

  static State initial() {
    const auto h = [](size_t i) { return static_cast<int>(kSha256Initial[i]); };
    return {_mm_set_epi32(h(0), h(1), h(4), h(5)), _mm_set_epi32(h(2), h(3), h(6), h(7))};
  }

  static State add(State a, State b) {
    return {_mm_add_epi32(a.abef, b.abef), _mm_add_epi32(a.cdgh, b.cdgh)};
  }

  static Words load(const uint8_t* bytes) {
    const __m128i swap_words = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
    return _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)), swap_words);
  }

  static Words extend(Words w0, Words w1, Words w2, Words w3) {
    const Words partial = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8(w3, w2, 4));
    return _mm_sha256msg2_epu32(partial, w3);
  }

  // Two rounds turn ABEF into the next CDGH, so the halves trade roles and then trade back.
  static void rounds(State& state, Words words, const uint32_t* constants) {
    const Words sum = _mm_add_epi32(words, *reinterpret_cast<const __m128i*>(constants));
    state.cdgh = _mm_sha256rnds2_epu32(state.cdgh, state.abef, sum);
    state.abef = _mm_sha256rnds2_epu32(state.abef, state.cdgh, _mm_shuffle_epi32(sum, 0x0e));
  }

  static void store(State state, Digest& digest) {
    const __m128i reverse = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    auto* out = reinterpret_cast<__m128i*>(digest.data());
    _mm_storeu_si128(out, _mm_shuffle_epi8(_mm_unpackhi_epi64(state.cdgh, state.abef), reverse));
    _mm_storeu_si128(out + 1,
                     _mm_shuffle_epi8(_mm_unpacklo_epi64(state.cdgh, state.abef), reverse));
  }
};

}  // namespace

constinit const HashKernel kShaNiKernel{"sha-ni", HashLanes<ShaNi>::hash_many,
                                        HashLanes<ShaNi>::hash_blocks<>};

}  // namespace flowsign::core
