// Sixteen messages at once, one to each 32-bit lane of AVX-512. A step costs the same however few
// lanes have work, so small or uneven groups go to the SHA-NI kernel.
#include <immintrin.h>

#include <algorithm>

#include "hash/kernels.h"
#include "hash/padded_message.h"

#define USES_AVX512 [[gnu::target("avx512f,avx512bw")]]
#define INLINE_AVX512 USES_AVX512 [[gnu::always_inline]] inline

namespace flowsign::core {
namespace {

constexpr size_t kLanes = 16;
constexpr size_t kFewestBusyLanes = 8;  // SHA-NI does seven blocks in the time of one step

using Lanes [[gnu::vector_size(64)]] = uint32_t;
using BlockOfLane = std::array<const uint8_t*, kLanes>;

template <size_t N>
struct Vectors {
  Lanes& operator[](size_t i) { return vectors[i % N]; }

  Lanes vectors[N];  // NOLINT(*-c-arrays): std::array drops a vector type's attributes
};

INLINE_AVX512 Lanes rotate(Lanes x, int bits) {
  return x >> bits | x << (32 - bits);
}

// The compiler would reorder a sum, and put terms that are ready early behind those that are late.
INLINE_AVX512 Lanes in_order(Lanes sum) {
  asm("" : "+v"(sum));
  return sum;
}

enum TruthTable { kParity = 0x96, kChoose = 0xca, kMajority = 0xe8 };

template <TruthTable Table>
INLINE_AVX512 Lanes combine(Lanes x, Lanes y, Lanes z) {
  return Lanes(_mm512_ternarylogic_epi32(__m512i(x), __m512i(y), __m512i(z), Table));
}

INLINE_AVX512 Lanes swap_bytes(Lanes x) {
  const __m512i order = _mm512_set4_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
  return Lanes(_mm512_shuffle_epi8(__m512i(x), order));
}

// Deals the first half of the vectors into the second like cards, log2(Ways) times over. Sixteen
// ways turn rows of sixteen words into columns, and N ways turn N columns back into rows.
template <size_t Ways, size_t N>
INLINE_AVX512 void riffle(Vectors<N>& vectors) {
  const Lanes low{0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
  Vectors<N> before = vectors;
#pragma GCC unroll 16
  for (size_t i = 0; i < N; ++i) {
    const Lanes order = i % 2 == 0 ? low : low + 8;
    vectors[i] = Lanes(_mm512_permutex2var_epi32(__m512i(before[i / 2]), __m512i(order),
                                                 __m512i(before[N / 2 + i / 2])));
  }
  if constexpr (Ways > 2) riffle<Ways / 2>(vectors);
}

class WideState {
 public:
  INLINE_AVX512 WideState() {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) words_[i] = Lanes{} + kSha256Initial[i];
  }

  // FIPS 180-4, section 6.2.2. Lanes that are not busy keep their state.
  USES_AVX512 void compress(const BlockOfLane& blocks, __mmask16 busy) {
    Vectors<16> w;
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes; ++i) w[i] = swap_bytes(Lanes(_mm512_loadu_si512(blocks[i])));
    riffle<16>(w);

    Vectors<8> working = words_;
    const uint32_t* constants = kSha256Rounds.data();
    asm("" : "+r"(constants));  // loading each is cheaper than building it from an immediate
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; ++t) {
      round(working, 64 - t, w[t] + constants[t]);
      if (t < 48) w[t] += mix(w[t + 1], 7, 18, 3) + w[t + 9] + mix(w[t + 14], 17, 19, 10);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      const auto before = __m512i(words_[i]);
      words_[i] = Lanes(_mm512_mask_add_epi32(before, busy, before, __m512i(working[i])));
    }
  }

  INLINE_AVX512 void store(size_t count, Digest* digests) {
    Vectors<8> rows;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) rows[i] = swap_bytes(words_[i]);
    riffle<8>(rows);
    std::memcpy(digests, rows.vectors, count * sizeof(Digest));
  }

 private:
  INLINE_AVX512 static Lanes mix(Lanes x, int first, int second, int shift) {
    return combine<kParity>(rotate(x, first), rotate(x, second), x >> shift);
  }

  // The variables stay where they are and their names move: a is at `first`. Adding d early, and
  // taking it out again for T1, leaves three operations between one e and the next.
  INLINE_AVX512 static void round(Vectors<8>& v, size_t first, Lanes input) {
    const Lanes a = v[first];
    const Lanes e = v[first + 4];
    const Lanes d = v[first + 3];
    const Lanes early = in_order(in_order(v[first + 7] + input) + d);
    const Lanes chosen = in_order(early + combine<kChoose>(e, v[first + 5], v[first + 6]));
    const Lanes next_e =
        in_order(chosen + combine<kParity>(rotate(e, 6), rotate(e, 11), rotate(e, 25)));
    const Lanes t1 = in_order(next_e - d);
    v[first + 3] = next_e;
    v[first + 7] = in_order(t1 + combine<kMajority>(a, v[first + 1], v[first + 2])) +
                   combine<kParity>(rotate(a, 2), rotate(a, 13), rotate(a, 22));
  }

  Vectors<8> words_;
};

constexpr PaddedBlock kIdleBlock;

USES_AVX512 void hash_group(std::span<const HashInput> inputs, Digest* digests) {
  std::array<size_t, kLanes> lengths{};
  size_t longest = 0;
  size_t total = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    lengths[i] = PaddedMessage::blocks_in(inputs[i]);
    longest = std::max(longest, lengths[i]);
    total += lengths[i];
  }
  if (total < kFewestBusyLanes * longest) return kShaNiKernel.hash_many(inputs, digests);

  std::array<PaddedMessage, kLanes> messages;
  for (size_t i = 0; i < inputs.size(); ++i) messages[i].start(inputs[i]);
  WideState state;
  BlockOfLane blocks;
  blocks.fill(kIdleBlock.bytes.data());
  for (size_t step = 0; step < longest; ++step) {
    unsigned busy = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (step >= lengths[i]) continue;
      blocks[i] = messages[i].next_block();
      busy |= 1U << i;
    }
    state.compress(blocks, static_cast<__mmask16>(busy));
  }
  state.store(inputs.size(), digests);
}

void hash_many(std::span<const HashInput> inputs, Digest* digests) {
  while (inputs.size() >= kFewestBusyLanes) {
    const size_t count = std::min(inputs.size(), kLanes);
    hash_group(inputs.first(count), digests);
    inputs = inputs.subspan(count);
    digests += count;
  }
  if (!inputs.empty()) kShaNiKernel.hash_many(inputs, digests);
}

USES_AVX512 void hash_block_group(std::span<const PaddedBlock> group, Digest* digests) {
  BlockOfLane blocks;
  blocks.fill(kIdleBlock.bytes.data());
  for (size_t i = 0; i < group.size(); ++i) blocks[i] = group[i].bytes.data();
  WideState state;
  state.compress(blocks, 0xffff);
  state.store(group.size(), digests);
}

void hash_blocks(std::span<const PaddedBlock> blocks, Digest* digests) {
  while (blocks.size() >= kFewestBusyLanes) {
    const size_t count = std::min(blocks.size(), kLanes);
    hash_block_group(blocks.first(count), digests);
    blocks = blocks.subspan(count);
    digests += count;
  }
  kShaNiKernel.hash_blocks(blocks, digests);
}

}  // namespace

constinit const HashKernel kAvx512Kernel{"avx512", hash_many, hash_blocks};

}  // namespace flowsign::core
