#include "bench/keys/costs.h"

#include <algorithm>

#include "bench/harness/timing.h"
#include "sig/forward/period_signature.h"

namespace flowsign::bench {
namespace {

// For work that is too slow to repeat.
template <typename Work>
double time_once(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double timed_step(core::PeriodStateRef& state) {
  return time_once([&] { state = state->advance(state->period() + 1); });
}

// Returns the state of the first period of the second half.
core::PeriodStateRef measure_updates(core::PeriodStateRef state, uint32_t periods, uint32_t steps,
                                     KeyCosts& costs) {
  const uint32_t middle = periods / 2;  // where MMM enters its last epoch
  core::PeriodStateRef at_middle;
  for (uint32_t step = 0; step < steps; ++step) {
    const double time = timed_step(state);
    costs.update += time / steps;
    costs.longest_update = std::max(costs.longest_update, time);
    if (state->period() == middle) at_middle = state;
  }
  if (at_middle) return at_middle;
  state = state->advance(middle - 1);
  costs.longest_update = std::max(costs.longest_update, timed_step(state));
  return state;
}

void measure_signatures(const core::CompositionRef& composition, const core::PeriodState& state,
                        KeyCosts& costs) {
  const core::Bytes message(128, 1);
  core::Bytes signature(core::period_signature_size(*composition, state.period()));
  const auto sign = [&] { require(sign_in_period(state, message, signature), "signing"); };
  const auto verify_with = [&](const core::PeriodVerifier& verifier) {
    require(verifier.verify(message, signature) == state.period(), "verifying");
  };
  const core::PeriodVerifier warm(composition, state.root());
  sign();
  verify_with(warm);
  const Timings times =
      time_cases({{"sign", sign},
                  {"first", [&] { verify_with(core::PeriodVerifier(composition, state.root())); }},
                  {"later", [&] { verify_with(warm); }}},
                 std::chrono::milliseconds(100));
  costs.sign = times.at("sign");
  costs.first_verify = times.at("first");
  costs.verify = times.at("later");
  costs.signature_size = signature.size();
  costs.secret_size = state.saved_size();
}

}  // namespace

KeyCosts measure_costs(const core::CompositionRef& composition, uint32_t steps) {
  KeyCosts costs{};
  // Fixed, so that each run searches for the same primes.
  const core::Seed seed(core::Bytes(core::kSeedSize, 1));
  core::PeriodStateRef state;
  costs.generate = time_once([&] { state = composition->generate(seed); });
  const uint32_t periods = composition->periods();
  state = measure_updates(state, periods, std::min(steps, periods - 1), costs);
  measure_signatures(composition, *state, costs);
  return costs;
}

}  // namespace flowsign::bench
