// Small primes, and the search for the two large ones.
#pragma once

#include "effs/field.h"

namespace effs {

// A quarter of all primes are squares modulo n, so this is twice what the largest k needs.
inline constexpr size_t kSmallPrimeCount = 8 * kMaxChallengeBits;

// 2, 3, 5, …
const std::array<uint16_t, kSmallPrimeCount>& small_primes();

// The Jacobi symbol of `small` over an odd number.
int jacobi_vartime(unsigned small, const Limb* odd, size_t limbs);

// Whether a number may be p or q: a prime that is 3 modulo 4, with its top two bits set.
bool is_factor_vartime(ByteView candidate);

// Writes p ‖ q, with p > q.
void find_factors_vartime(ByteView seed, const Parameters& parameters, MutableBytes factors);

}  // namespace effs
