// What one sender's settings do to one flow: from the model where it applies, else by simulation.
#pragma once

#include "plan/simulation.h"

namespace flowsign::plan {

struct Prediction {
  Outcome outcome;
  double highest_rate = 0;  // may be infinite
  bool stable = false;
  // Both are infinite unless it is stable.
  double mean_delay = 0;
  double worst_delay = 0;
  bool modelled = false;  // the mean delay is not from the simulation
};

// The layout must carry every payload of the traffic.
Prediction predict(const Signing& signing, const Traffic& traffic);

}  // namespace flowsign::plan
