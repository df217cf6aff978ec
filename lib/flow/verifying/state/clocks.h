// The two clocks that a known session's age is judged by, and the offset that is shown to the user.
// Both clocks run on monotonic time, so that a step of the wall clock loses nothing at once.
#pragma once

#include <algorithm>

#include "base/limits/flow.h"

namespace flowsign::core {

// An estimate of the sender's time.
class SessionClock {
 public:
  SessionClock(Nanos block_time, flowsign_time now)
      : base_(std::max(block_time, now.wall_ns)),
        base_read_at_(now.monotonic_ns),
        reading_(base_),
        read_at_(now.monotonic_ns) {}

  Nanos at(flowsign_time now) const { return reading_ + (now.monotonic_ns - read_at_); }

  // No later than drift can explain, or a sender could date each block max-age after the last.
  Nanos bounded_at(flowsign_time now) const { return std::min(at(now), limit_at(now)); }

  void follow(Nanos block_time, flowsign_time now) {
    // A monotonic clock that runs fast would in the end make every packet look old. The reading
    // sinks only toward the wall clock, or packets delayed a little more each time would drag it.
    Nanos reading = at(now);
    if (reading > now.wall_ns && now.monotonic_ns > read_at_) {
      reading = std::max(now.wall_ns, reading - (now.monotonic_ns - read_at_) / kDriftDivisor);
    }
    reading_ = std::max(reading, block_time);
    read_at_ = now.monotonic_ns;
    // The monotonic clock misses a suspension. A time that both the sender and the wall clock have
    // reached has really passed.
    if (const Nanos agreed = std::min(reading_, now.wall_ns); agreed > limit_at(now)) {
      base_ = agreed;
      base_read_at_ = now.monotonic_ns;
    }
  }

 private:
  static constexpr Nanos kDriftDivisor = 1000;

  Nanos limit_at(flowsign_time now) const {
    const Nanos elapsed = now.monotonic_ns - base_read_at_;
    return base_ + elapsed + elapsed / kDriftDivisor;
  }

  Nanos base_;  // the reading from which drift is counted
  Nanos base_read_at_;
  Nanos reading_;
  Nanos read_at_;
};

// The wall clock, except that a forward step counts only once it has lasted. After a suspension the
// wall clock is the only one that knows how much time has passed.
class SteadyWallClock {
 public:
  Nanos at(flowsign_time now) const { return now.monotonic_ns + offset_; }

  void observe(flowsign_time now) {
    const Nanos offset = now.wall_ns - now.monotonic_ns;
    if (offset - limits::kClockStep <= offset_ ||
        now.monotonic_ns - agreed_at_ >= limits::kWallClockWinsAfter) {
      offset_ = offset;
      agreed_at_ = now.monotonic_ns;
    }
  }

 private:
  Nanos offset_ = kNever;
  Nanos agreed_at_ = 0;
};

// This host's wall clock less a sender's.
class ClockOffset {
 public:
  void note_accepted(Nanos block_time, flowsign_time now) {
    value_ = now.wall_ns - block_time;
    is_verified_ = true;
    kept_until_ = now.monotonic_ns + limits::kSenderGoneAfter;
  }
  // When a clock is wrong nothing is accepted, and stale datagrams are all that there is to go by.
  void note_stale(Nanos block_time, flowsign_time now) {
    if (now.monotonic_ns < kept_until_) return;
    value_ = now.wall_ns - block_time;
    is_verified_ = false;
  }

  Nanos value() const { return value_; }
  bool is_verified() const { return is_verified_; }

 private:
  Nanos value_ = 0;
  bool is_verified_ = false;
  Nanos kept_until_ = 0;
};

}  // namespace flowsign::core
