#include "effs/vector/montgomery.h"
#include "effs/vector/vector.h"

namespace effs {
namespace {

template <size_t FactorBits>
class VectorRing final : public Ring {
 public:
  VectorRing(const Field& p, const Field& q)
      : Ring(p, q, {Pair::kWidth, kRandomSize, Pair::kDigits * kDigitBits}),
        pair_({p.modulus(), q.modulus()}) {
    Pair::spread(swapped_factors_.data(), {q.modulus(), p.modulus()});
  }

  void pack(Limb* out, const Half& by_p, const Half& by_q) const override {
    Pair::spread(out, {by_p.data(), by_q.data()});
  }

  void multiply_by_random(Limb* out, const Limb* a, ByteView random) const override {
    // The digits are full, so it takes one more step to bring the result down.
    pair_.multiply(out, a, random.data(), kRandomDigits, kRandomDigits + 1);
  }

  // Swapped, because `a` usually comes from the call before: its first digits are ready first.
  void multiply(Limb* out, const Limb* a, const Limb* b) const override {
    pair_.multiply(out, b, a);
  }

  bool has_blank_half(const Limb* a) const override {
    return is_blank(a, Pair::kDigits, 2) | is_blank(a + 1, Pair::kDigits, 2);
  }

  void wipe_registers() const override { lanes::wipe_registers(); }

  void mark_as_secret() const override {
    mark_secret(&pair_, sizeof pair_);
    mark_secret(&swapped_factors_, sizeof swapped_factors_);
  }

 private:
  using Pair = VectorMontgomery<FactorBits, 2>;

  static constexpr size_t kRandomDigits = digits_for(FactorBits + 8 * kSurplusBytes);
  // libsodium makes 512 bytes of ChaCha20 at once, in less time than it takes for fewer.
  static constexpr size_t kRandomSize = (2 * kRandomDigits * sizeof(Limb) + 511) / 512 * 512;
  static_assert(sizeof(typename Pair::Row) <= sizeof(Element) && kRandomSize <= kMaxRandomSize);

  void cross_multiply(Sum& sum, const Limb* a) const override {
    std::array<Limb, 2 * Pair::kWidth> products;
    Pair::multiply_wide(products.data(), swapped_factors_.data(), a);
    Limb carry = 0;
#pragma GCC unroll 80
    for (size_t i = 0; i < 2 * Pair::kDigits; ++i) {
      carry += products[2 * i] + products[2 * i + 1];
      put_digit(sum.data(), i, carry & kDigitMask);
      carry >>= kDigitBits;
    }
  }

  Pair pair_;
  alignas(64) typename Pair::Row swapped_factors_;
};

}  // namespace

Secret<Ring> make_vector_ring(const Field& p, const Field& q, size_t factor_size) {
  if (!lanes::available()) return nullptr;
  if (factor_size == 128) return construct_secret<VectorRing<1024>>(p, q);
  if (factor_size == 192) return construct_secret<VectorRing<1536>>(p, q);
  if (factor_size == 256) return construct_secret<VectorRing<2048>>(p, q);
  return nullptr;
}

}  // namespace effs
