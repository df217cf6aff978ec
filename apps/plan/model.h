// Queueing theory for Poisson arrivals of one size, at period 0. It extends the gated server of
// Cheng, Chou and Golubchik to blocks that the MTU caps, to pieces and to the cost of sending.
#pragma once

#include <optional>

#include "plan/signing.h"

namespace flowsign::plan {

// The rate that full blocks sustain, for any spacing. Infinite if nothing costs anything.
double saturation_rate(const Costs& costs, const Fit& fit);

// `rate` is below saturation. Empty if it is so close that the chain does not settle in time.
std::optional<double> model_mean_delay(const Costs& costs, const Fit& fit, Gate gate, double rate);

// No way of batching does better: M/D/1, with each payload costing its share of a full block.
double least_mean_delay(const Costs& costs, const Fit& fit, double rate);

}  // namespace flowsign::plan
