#include "effs/field.h"

#include "effs/secret_memory.h"

namespace effs {
namespace {

// GMP's mpn_sec functions take their scratch space from the caller, who can then wipe it.
using SmallScratch = std::array<Limb, 4 * kMaxLimbs>;
using PowerScratch = std::array<Limb, 40 * kMaxLimbs>;

template <typename Scratch>
void require_room(mp_size_t needed) {
  if (static_cast<size_t>(needed) > std::tuple_size_v<Scratch>) {
    throw std::runtime_error("this version of GMP needs more scratch space than eFFS gives it");
  }
}

Limb inverse_of_odd(Limb odd) {
  Limb inverse = odd;  // right in its low three bits; each Newton step doubles that
  for (int bits = 3; bits < GMP_LIMB_BITS; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

}  // namespace

Field::Field(ByteView modulus, bool portable)
    : limbs_(limbs_for(8 * modulus.size())),
      kernel_(portable ? portable_kernel() : best_kernel(limbs_)) {
  const size_t wide_limbs = 2 * limbs_ + 1;
  require_room<Number>(mpn_sec_mul_itch(limbs_, limbs_));
  require_room<SmallScratch>(mpn_sec_div_r_itch(wide_limbs, limbs_));
  require_room<PowerScratch>(mpn_sec_powm_itch(limbs_, limbs_ * GMP_LIMB_BITS, limbs_));

  load(modulus_.data(), limbs_, modulus);
  negated_inverse_ = -inverse_of_odd(modulus_[0]);

  std::array<Limb, kMaxLimbs + 1> wide{};
  wide[wide_limbs - 1] = 1;
  SmallScratch scratch;
  mpn_sec_div_r(wide.data(), wide_limbs, modulus_.data(), limbs_, scratch.data());
  std::copy_n(wide.begin(), limbs_, r_squared_.begin());
}

void Field::reduce(Limb* out, Limb* wide) const {
  kernel_.clear_low_half(wide, modulus(), negated_inverse_, limbs_);
  const Limb carry = mpn_add_n(out, wide + limbs_, wide, limbs_);
  const Limb borrow = mpn_sub_n(out, out, modulus(), limbs_);
  mpn_cnd_add_n(borrow ^ carry, out, out, modulus(), limbs_);
}

void Field::multiply(Limb* out, const Limb* a, const Limb* b) const {
  Number wide;
  multiply_wide(wide.data(), a, b);
  reduce(out, wide.data());
}

void Field::to_montgomery(Limb* out, const Limb* a) const {
  multiply(out, a, r_squared_.data());
}

void Field::from_montgomery(Limb* out, const Limb* a) const {
  Number wide{};
  std::copy_n(a, limbs_, wide.begin());
  reduce(out, wide.data());
}

void Field::subtract(Limb* out, const Limb* a, const Limb* b) const {
  const Limb borrow = mpn_sub_n(out, a, b, limbs_);
  mpn_cnd_add_n(borrow, out, out, modulus(), limbs_);
}

Half Field::power(const Half& base, const Half& exponent) const {
  Half result{};
  PowerScratch scratch;
  mpn_sec_powm(result.data(), base.data(), limbs_, exponent.data(), limbs_ * GMP_LIMB_BITS,
               modulus(), limbs_, scratch.data());
  return result;
}

void Field::mark_as_secret() const {
  mark_secret(&modulus_, sizeof modulus_);
  mark_secret(&r_squared_, sizeof r_squared_);
  mark_secret(&negated_inverse_, sizeof negated_inverse_);
}

}  // namespace effs
