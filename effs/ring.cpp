#include "effs/ring.h"

#include "effs/vector/vector.h"

namespace effs {
namespace {

// One factor after the other. An element is the limbs of one remainder, then those of the other.
class ScalarRing final : public Ring {
 public:
  ScalarRing(const Field& p, const Field& q, size_t factor_size)
      : Ring(p, q, shape_for(p.limbs(), factor_size)), p_(p), q_(q), limbs_(p.limbs()) {}

  void pack(Limb* out, const Half& by_p, const Half& by_q) const override {
    std::copy_n(by_p.begin(), limbs_, out);
    std::copy_n(by_q.begin(), limbs_, out + limbs_);
  }

  void multiply_by_random(Limb* out, const Limb* a, ByteView random) const override {
    p_.multiply(out, a, draw(p_, random.first(random.size() / 2)).data());
    q_.multiply(out + limbs_, a + limbs_, draw(q_, random.last(random.size() / 2)).data());
  }

  void multiply(Limb* out, const Limb* a, const Limb* b) const override {
    p_.multiply(out, a, b);
    q_.multiply(out + limbs_, a + limbs_, b + limbs_);
  }

  bool has_blank_half(const Limb* a) const override {
    return is_blank(a, limbs_, 1) | is_blank(a + limbs_, limbs_, 1);
  }

 private:
  static Shape shape_for(size_t limbs, size_t factor_size) {
    // Only a toy factor is too short for the whole surplus.
    const size_t surplus = std::min(kSurplusBytes, limbs * sizeof(Limb) - 1);
    return {2 * limbs, 2 * (factor_size + surplus), limbs * GMP_LIMB_BITS};
  }

  static Half draw(const Field& field, ByteView random) {
    Number wide;
    load(wide.data(), 2 * field.limbs(), random);
    Half drawn;
    field.reduce(drawn.data(), wide.data());
    return drawn;
  }

  void cross_multiply(Sum& sum, const Limb* a) const override {
    Number other;
    p_.multiply_wide(sum.data(), a, q_.modulus());
    p_.multiply_wide(other.data(), a + limbs_, p_.modulus());
    sum[2 * limbs_] = mpn_add_n(sum.data(), sum.data(), other.data(), 2 * limbs_);
  }

  const Field& p_;
  const Field& q_;
  size_t limbs_;
};

}  // namespace

Ring::Ring(const Field& p, const Field& q, const Shape& shape)
    : shape_(shape), sum_limbs_(2 * p.limbs() + 1) {
  p.multiply_wide(n_.data(), p.modulus(), q.modulus());
}

Number Ring::join(const Limb* a) const {
  Sum sum{};
  cross_multiply(sum, a);
  for (int excess = 2; excess > 0; --excess) {
    const Limb borrow = mpn_sub_n(sum.data(), sum.data(), n_.data(), sum_limbs_);
    mpn_cnd_add_n(borrow, sum.data(), sum.data(), n_.data(), sum_limbs_);
  }
  Number whole;
  std::copy_n(sum.begin(), whole.size(), whole.begin());
  return whole;
}

Secret<Ring> make_ring(const Field& p, const Field& q, size_t factor_size, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kVector) {
    if (Secret<Ring> ring = make_vector_ring(p, q, factor_size)) return ring;
  }
  return construct_secret<ScalarRing>(p, q, factor_size);
}

}  // namespace effs
