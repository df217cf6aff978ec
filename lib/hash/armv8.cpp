// Lanes on the ARMv8 SHA-2 instructions.
#include <arm_neon.h>

#include "hash/kernels.h"
#include "hash/lanes.h"

namespace flowsign::core {
namespace {

struct Armv8 {
  static constexpr size_t kLanes = 2;

  using Words = uint32x4_t;

  struct State {
    uint32x4_t abcd;
    uint32x4_t efgh;
  };

  static State initial() {
    return {vld1q_u32(kSha256Initial.data()), vld1q_u32(&kSha256Initial[4])};
  }

  static State add(State a, State b) {
    return {vaddq_u32(a.abcd, b.abcd), vaddq_u32(a.efgh, b.efgh)};
  }

  static Words load(const uint8_t* bytes) {
    return vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(bytes)));
  }

  static Words extend(Words w0, Words w1, Words w2, Words w3) {
    return vsha256su1q_u32(vsha256su0q_u32(w0, w1), w2, w3);
  }

  static void rounds(State& state, Words words, const uint32_t* constants) {
    const Words sum = vaddq_u32(words, vld1q_u32(constants));
    state = {vsha256hq_u32(state.abcd, state.efgh, sum),
             vsha256h2q_u32(state.efgh, state.abcd, sum)};
  }

  static void store(State state, Digest& digest) {
    vst1q_u8(digest.data(), vrev32q_u8(vreinterpretq_u8_u32(state.abcd)));
    vst1q_u8(&digest[16], vrev32q_u8(vreinterpretq_u8_u32(state.efgh)));
  }
};

}  // namespace

constinit const HashKernel kArmv8Kernel{"armv8-sha2", HashLanes<Armv8>::hash_many,
                                        HashLanes<Armv8>::hash_blocks<>};

}  // namespace flowsign::core
