#include "effs/field.h"

#include "effs/secret_memory.h"

namespace effs {
namespace {

// GMP's mpn_sec functions take their scratch space from the caller, who can then wipe it.
using PowerScratch = std::array<Limb, 40 * kMaxLimbs>;

template <typename Scratch>
void require_room(mp_size_t needed) {
  if (static_cast<size_t>(needed) > std::tuple_size_v<Scratch>) {
    throw std::runtime_error("this version of GMP needs more scratch space than eFFS gives it");
  }
}

}  // namespace

Field::Field(ByteView modulus, bool portable)
    : limbs_(limbs_for(8 * modulus.size())),
      kernel_(portable ? portable_kernel() : best_kernel(limbs_)) {
  require_room<Number>(mpn_sec_mul_itch(limbs_, limbs_));
  require_room<PowerScratch>(mpn_sec_powm_itch(limbs_, limbs_ * GMP_LIMB_BITS, limbs_));

  load(modulus_.data(), limbs_, modulus);
  negated_inverse_ = -inverse_of_odd(modulus_[0]);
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

Half Field::power(const Half& base, const Half& exponent) const {
  Half result{};
  PowerScratch scratch;
  mpn_sec_powm(result.data(), base.data(), limbs_, exponent.data(), limbs_ * GMP_LIMB_BITS,
               modulus(), limbs_, scratch.data());
  return result;
}

void Field::mark_as_secret() const {
  mark_secret(&modulus_, sizeof modulus_);
  mark_secret(&negated_inverse_, sizeof negated_inverse_);
}

}  // namespace effs
