// The flow to plan for, as a sample of its payloads.
#pragma once

#include <cstdint>
#include <vector>

namespace flowsign::plan {

enum class Spacing { kPoisson, kEven, kRecorded };

struct Arrival {
  double time;
  uint32_t size;
};

struct Traffic {
  // The same arguments give the same sample, whose mean rate is exactly `rate`.
  static Traffic synthetic(Spacing spacing, double rate, uint32_t size, uint64_t seed = 1);
  // In any order. They must not all have one time.
  static Traffic recorded(std::vector<Arrival> arrivals);

  double payloads() const { return static_cast<double>(arrivals.size()); }

  Spacing spacing;
  double rate;
  double mean_size;
  uint32_t largest_size;
  std::vector<Arrival> arrivals;  // in order
};

}  // namespace flowsign::plan
