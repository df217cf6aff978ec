// Reaches the IFMA field from tests that are not compiled for that processor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flowsign::core::ed25519::testing {

using Limbs = std::array<uint64_t, 5>;

// a + b, a - b and a * b.
std::array<Limbs, 3> compute_in_lane(const Limbs& a, const Limbs& b, size_t lane);
std::array<Limbs, 3> compute_in_modelled_lane(const Limbs& a, const Limbs& b, size_t lane);

}  // namespace flowsign::core::ed25519::testing
