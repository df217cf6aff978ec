// The two loops where signing spends its time. Neither branches on its operands.
#pragma once

#include "effs/limbs.h"

namespace effs {

struct Kernel {
  // wide = a·b, in 2·limbs limbs.
  void (*multiply)(Limb* wide, const Limb* a, const Limb* b, size_t limbs);
  // Montgomery's steps: adds the multiple of p that clears the low half of `wide`. Each cleared
  // limb then keeps its step's carry, which belongs `limbs` places higher.
  void (*clear_low_half)(Limb* wide, const Limb* p, Limb negated_inverse, size_t limbs);
};

// GMP's own loops, for any size.
Kernel portable_kernel();

// Unrolled MULX and ADX where the size and the processor allow. Distributions build GMP for every
// x86-64, and on a processor that it does not know it takes loops of half the speed.
Kernel best_kernel(size_t limbs);

}  // namespace effs
