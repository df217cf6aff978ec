#pragma once

#include <cmath>

#include "plan/model.h"
#include "plan/prediction.h"
#include "support/catch.h"

namespace flowsign::plan {

// About those of Ed25519 and real sockets, and those of Cheng, Chou and Golubchik's RSA.
inline constexpr Costs kFastCosts{20e-6, 0.5e-6, 0.05e-6, 3e-6, 2e-6};
inline constexpr Costs kPaperCosts{4.1e-3, 20e-6, 2e-6};

inline double error_of(double value, double truth) {
  return std::abs(value / truth - 1);
}

inline Traffic traffic_at(double load, const Signing& signing, uint32_t size,
                          Spacing spacing = Spacing::kPoisson) {
  return Traffic::synthetic(spacing,
                            load * saturation_rate(signing.costs, signing.layout.fit(size)), size);
}

}  // namespace flowsign::plan
