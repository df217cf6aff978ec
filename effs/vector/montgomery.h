// Montgomery's multiplication on rows of 52-bit digits, one to a 64-bit word. With two moduli the
// numbers are interleaved, so that one pass serves both:
//
//   | p0 q0 p1 q1 p2 q2 p3 q3 | p4 q4 ...
//
// A word's spare bits collect carries until the end. R is at least 2^16 times a modulus, so results
// stay small with no final subtraction. Nothing branches on a digit.
#pragma once

#include "effs/limbs.h"

#ifdef EFFS_LANES_HEADER
#include EFFS_LANES_HEADER
#else
#include "effs/vector/lanes.h"
#endif

namespace effs {

inline constexpr size_t kDigitBits = 52;
inline constexpr Limb kDigitMask = (Limb{1} << kDigitBits) - 1;

constexpr size_t digits_for(size_t bits) {
  return (bits + kDigitBits - 1) / kDigitBits;
}

// Zero beyond the end of the number.
[[gnu::always_inline]] inline Limb digit_of(std::span<const Limb> number, size_t index) {
  const size_t limb = index * kDigitBits / 64;
  const size_t shift = index * kDigitBits % 64;
  Limb digit = limb < number.size() ? number[limb] >> shift : 0;
  if (shift + kDigitBits > 64 && limb + 1 < number.size())
    digit |= number[limb + 1] << (64 - shift);
  return digit & kDigitMask;
}

// Into a number that is still zero there.
[[gnu::always_inline]] inline void put_digit(Limb* number, size_t index, Limb digit) {
  const size_t limb = index * kDigitBits / 64;
  const size_t shift = index * kDigitBits % 64;
  number[limb] |= digit << shift;
  if (shift + kDigitBits > 64) number[limb + 1] |= digit >> (64 - shift);
}

template <size_t Bits, size_t Moduli>
class VectorMontgomery {
 public:
  static constexpr size_t kDigits = digits_for(Bits + 16);
  static constexpr size_t kVectors = (kDigits * Moduli + 7) / 8;
  static constexpr size_t kWidth = 8 * kVectors;

  using Row = std::array<Limb, kWidth>;
  using Numbers = std::array<const Limb*, Moduli>;  // of Bits bits each

  explicit VectorMontgomery(const Numbers& moduli) {
    spread(moduli_.data(), moduli);
    for (size_t m = 0; m < Moduli; ++m) negated_inverses_[m] = -inverse_of_odd(moduli[m][0]);
  }

  static void spread(Limb* row, const Numbers& numbers) {
#pragma GCC unroll 80
    for (size_t i = 0; i < kWidth; ++i) {
      row[i] = digit_of({numbers[i % Moduli], limbs_for(Bits)}, i / Moduli);
    }
  }

  // out = a·b / 2^(52·steps), and is below the modulus plus a·b / 2^(52·steps). It may be an input.
  // b has `digits` digits, whose spare bits are ignored. Each step adds a times a digit, then the
  // multiple of the modulus that clears the lowest digit of the sum, and drops that digit.
  EFFS_USES_LANES void multiply(Limb* out, const Limb* a, const void* b, size_t digits = kDigits,
                                size_t steps = kDigits) const {
    using namespace lanes;
    const Lanes inverses = repeat<Moduli>(negated_inverses_.data());
    Lanes sum[kVectors + 1]{};  // the last stays zero, to be shifted in
    Lanes digit = repeat_digit(b, 0);
#pragma GCC unroll 10
    for (size_t v = 0; v < kVectors; ++v) sum[v] = add_low_product(sum[v], vector_of(a, v), digit);
    for (size_t step = 1; step <= steps; ++step) {
      const Lanes next_digit = step < digits ? repeat_digit(b, step) : Lanes{};
      const Lanes multiple = add_low_product(Lanes{}, repeat_first<Moduli>(sum[0]), inverses);
#pragma GCC unroll 10
      for (size_t v = 0; v < kVectors; ++v) {
        sum[v] = add_low_product(sum[v], vector_of(moduli_.data(), v), multiple);
      }
#pragma GCC unroll 10
      for (size_t v = 0; v < kVectors; ++v) {
        // These belong one digit higher. Summed apart, they do not wait for the shift.
        Lanes higher = add_high_product(Lanes{}, vector_of(a, v), digit);
        higher = add_low_product(higher, vector_of(a, v), next_digit);
        higher = add_high_product(higher, vector_of(moduli_.data(), v), multiple);
        if (v == 0) higher += first_carries<Moduli>(sum[0]);
        sum[v] = shift<Moduli>(sum[v], sum[v + 1]) + higher;
      }
      digit = next_digit;
    }
    store_vectors(out, sum);
    propagate_carries(out);
  }

  // wide = a·b over the integers, in 2·kWidth words that still hold their carries.
  EFFS_USES_LANES static void multiply_wide(Limb* wide, const Limb* a, const Limb* b) {
    using namespace lanes;
    Lanes sum[kVectors + 1]{};
    for (size_t step = 0; step < kDigits; ++step) {
      const Lanes digit = repeat_digit(b, step);
#pragma GCC unroll 10
      for (size_t v = 0; v < kVectors; ++v)
        sum[v] = add_low_product(sum[v], vector_of(a, v), digit);
      const Lanes lowest = sum[0];
      std::memcpy(wide + Moduli * step, &lowest, Moduli * sizeof(Limb));
#pragma GCC unroll 10
      for (size_t v = 0; v < kVectors; ++v) {
        sum[v] = add_high_product(shift<Moduli>(sum[v], sum[v + 1]), vector_of(a, v), digit);
      }
    }
    store_vectors(wide + Moduli * kDigits, sum);
  }

 private:
  EFFS_USES_LANES static lanes::Lanes vector_of(const Limb* row, size_t index) {
    lanes::Lanes vector;
    std::memcpy(&vector, row + 8 * index, sizeof vector);
    return vector;
  }

  EFFS_USES_LANES static lanes::Lanes repeat_digit(const void* row, size_t index) {
    return lanes::repeat<Moduli>(static_cast<const uint8_t*>(row) + Moduli * sizeof(Limb) * index);
  }

  EFFS_USES_LANES static void store_vectors(Limb* row, const lanes::Lanes* vectors) {
#pragma GCC unroll 10
    for (size_t v = 0; v < kVectors; ++v) std::memcpy(row + 8 * v, &vectors[v], sizeof vectors[v]);
  }

  // Out of line, so that it loads the words: taking them out of the vectors is slower.
  [[gnu::noinline]] static void propagate_carries(Limb* row) {
    std::array<Limb, Moduli> carries{};
#pragma GCC unroll 80
    for (size_t i = 0; i < kDigits * Moduli; ++i) {
      Limb& carry = carries[i % Moduli];
      carry += row[i];
      row[i] = carry & kDigitMask;
      carry >>= kDigitBits;
    }
  }

  alignas(64) Row moduli_;
  std::array<Limb, Moduli> negated_inverses_;
};

}  // namespace effs
