#pragma once

#include "effs/kernel.h"

namespace effs {

// Arithmetic modulo a secret odd number p. No branch or address depends on p or on an operand.
// Operands are limbs() long and below p, and an output may be one of the inputs. R is the
// Montgomery radix, 2 to the width of the limbs.
class Field {
 public:
  Field() = default;
  explicit Field(ByteView modulus, bool portable = false);

  size_t limbs() const { return limbs_; }
  const Limb* modulus() const { return modulus_.data(); }

  // out = wide / R. `wide` has 2 limbs() limbs, is below pR, and is destroyed.
  void reduce(Limb* out, Limb* wide) const;
  // wide = a·b over the integers
  void multiply_wide(Limb* wide, const Limb* a, const Limb* b) const {
    kernel_.multiply(wide, a, b, limbs_);
  }
  // out = a·b / R
  void multiply(Limb* out, const Limb* a, const Limb* b) const;
  // The base is not zero, and may be p or more.
  // Out of line, so that callers share one scratch space within the stack that they wipe.
  [[gnu::noinline]] Half power(const Half& base, const Half& exponent) const;

  void mark_as_secret() const;

 private:
  size_t limbs_ = 0;
  Kernel kernel_{};
  Half modulus_{};
  Limb negated_inverse_ = 0;  // -1/p modulo one limb
};

}  // namespace effs
