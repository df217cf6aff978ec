#include "plan/traffic.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace flowsign::plan {
namespace {

// A mean over this many is good to about 3% at 80% load. Large payloads get a smaller sample, as
// each becomes many datagrams.
size_t sample_size(uint32_t payload_size) {
  return std::min<size_t>(200'000, 1'000'000'000 / (payload_size + 1));
}

// The standard distributions differ between libraries; the generator does not.
double exponential(std::mt19937_64& random) {
  return -std::log1p(-std::ldexp(static_cast<double>(random() >> 11), -53));
}

}  // namespace

Traffic Traffic::synthetic(Spacing spacing, double rate, uint32_t size, uint64_t seed) {
  Traffic traffic{spacing, rate, static_cast<double>(size), size, {}};
  traffic.arrivals.resize(sample_size(size));
  std::mt19937_64 random(seed);
  double elapsed = 0;
  for (Arrival& arrival : traffic.arrivals) {
    arrival = {elapsed, size};
    elapsed += spacing == Spacing::kPoisson ? exponential(random) : 1;
  }
  const double scale = traffic.payloads() / elapsed / rate;
  for (Arrival& arrival : traffic.arrivals) arrival.time *= scale;
  return traffic;
}

Traffic Traffic::recorded(std::vector<Arrival> arrivals) {
  std::ranges::stable_sort(arrivals, {}, &Arrival::time);
  Traffic traffic{Spacing::kRecorded, 0, 0, 0, std::move(arrivals)};
  for (const Arrival& arrival : traffic.arrivals) {
    traffic.mean_size += arrival.size;
    traffic.largest_size = std::max(traffic.largest_size, arrival.size);
  }
  traffic.mean_size /= traffic.payloads();
  const double span = traffic.arrivals.back().time - traffic.arrivals.front().time;
  traffic.rate = (traffic.payloads() - 1) / span;
  return traffic;
}

}  // namespace flowsign::plan
