#include "plan/prediction.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/model.h"

namespace flowsign::plan {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRatePrecision = 1.002;

double rate_of_full_blocks(Signing signing, const Traffic& traffic) {
  if (traffic.spacing != Spacing::kRecorded) {
    return saturation_rate(signing.costs, signing.layout.fit(traffic.largest_size));
  }
  signing.period = 1;
  return 1 / simulate(signing, traffic, kInfinity).cost(signing.costs);
}

// At period 0 blocks grow until the signer keeps up. A timer may close them before they are full.
double highest_rate(const Signing& signing, const Traffic& traffic) {
  double too_high = rate_of_full_blocks(signing, traffic);
  if (signing.period == 0 || std::isinf(too_high)) return too_high;
  const auto load = [&](double rate) {
    return rate * simulate(signing, traffic, rate).cost(signing.costs);
  };
  const double overload = load(too_high);
  if (overload < kRatePrecision) return too_high;
  double sustained = too_high / overload;
  while (load(sustained) >= 1) sustained /= 2;
  while (too_high > sustained * kRatePrecision) {
    const double middle = std::sqrt(sustained * too_high);
    (load(middle) < 1 ? sustained : too_high) = middle;
  }
  return sustained;
}

void apply_model(Prediction& prediction, const Signing& signing, const Traffic& traffic) {
  const Fit fit = signing.layout.fit(traffic.largest_size);
  // A block of one is full at once, whatever the period.
  const bool gated = signing.period == 0 || fit.capacity == 1;
  const std::optional<double> delay =
      gated ? model_mean_delay(signing.costs, fit, signing.gate, traffic.rate) : std::nullopt;
  prediction.modelled = delay.has_value();
  // Close to saturation, a simulation ends before its queue has grown to its usual length.
  prediction.mean_delay = delay.value_or(
      std::max(prediction.mean_delay, least_mean_delay(signing.costs, fit, traffic.rate)));
}

// Wong and Lam's bound, which holds while no block waits for another.
double delay_bound(const Signing& signing, const Outcome& outcome) {
  return (outcome.capacity > 1 ? signing.period : 0) + outcome.longest_block_time;
}

}  // namespace

Prediction predict(const Signing& signing, const Traffic& traffic) {
  Prediction prediction{.outcome = simulate(signing, traffic, traffic.rate),
                        .highest_rate = highest_rate(signing, traffic),
                        .mean_delay = kInfinity,
                        .worst_delay = kInfinity};
  // Rounding must not make a flow stable at exactly its highest rate.
  prediction.stable = traffic.rate < prediction.highest_rate * (1 - 1e-12);
  if (!prediction.stable) return prediction;

  prediction.mean_delay = prediction.outcome.mean_delay;
  if (traffic.spacing == Spacing::kPoisson) apply_model(prediction, signing, traffic);
  prediction.worst_delay = std::max({delay_bound(signing, prediction.outcome),
                                     prediction.outcome.longest_delay, prediction.mean_delay});
  return prediction;
}

}  // namespace flowsign::plan
