#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace flowsign::plan {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Each cost is the median of this many timings, which leaves out the cold and the interrupted.
inline constexpr int kTimings = 31;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace flowsign::plan
