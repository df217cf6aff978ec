// A discrete-event simulation of the sender.
#pragma once

#include "plan/signing.h"
#include "plan/traffic.h"

namespace flowsign::plan {

// A payload's delay runs from its arrival until its last datagram has left. Counts are averages
// for one payload.
struct Outcome {
  double mean_delay = 0;
  double longest_delay = 0;
  double blocks = 0;
  double datagrams = 0;
  double trailer_bytes = 0;
  double longest_block_time = 0;
  size_t capacity = 0;  // the most that any block could have held

  // What an end with these costs spends on a payload.
  double cost(const Costs& costs) const {
    return blocks * costs.block(datagrams / blocks, 1 / blocks);
  }
};

// Plays the traffic at `rate`, which need not be its own.
Outcome simulate(const Signing& signing, const Traffic& traffic, double rate);

}  // namespace flowsign::plan
