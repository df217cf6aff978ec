#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "bench/harness/timing.h"

namespace flowsign::bench {

// `rate` datagrams a second for `seconds`, both as given on the command line.
class Schedule {
 public:
  Schedule(const char* rate, const char* seconds) : rate_(std::stod(rate)) {
    const double length = std::stod(seconds);
    require(rate_ > 0 && rate_ <= kMostRate && length > 0 && length <= kMostSeconds,
            "the load must be at most 1,000,000 datagrams a second, for at most 60 seconds");
    total_ = static_cast<size_t>(rate_ * length);
  }

  void start() { start_ = Clock::now(); }
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  size_t total() const { return total_; }
  // How many should have gone by now.
  size_t due() const { return std::min(total_, static_cast<size_t>(elapsed() * rate_)); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double kMostRate = 1e6;
  static constexpr double kMostSeconds = 60;

  double rate_;
  size_t total_;
  Clock::time_point start_;
};

// Between batches.
inline constexpr std::chrono::microseconds kLoadPause(200);

inline int run_load(int argc, char** argv, void (*run)(std::span<char*> arguments)) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 2;
  }
}

}  // namespace flowsign::bench
