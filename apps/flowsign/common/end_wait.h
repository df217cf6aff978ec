// When to stop after the sender has finished. Its end may overtake a datagram, or take a faster
// path, so a gap gets time to fill.
#pragma once

#include <flowsign/flow.h>

#include <algorithm>

namespace flowsign::tool {

class EndWait {
 public:
  explicit EndWait(int64_t reorder_ns) : wait_ns_(std::max(reorder_ns, kLeastWaitNs)) {}

  bool is_over(flowsign_sender_state state, uint64_t lost, int64_t monotonic_ns) {
    if (state != FLOWSIGN_SENDER_FINISHED) {
      deadline_ns_ = FLOWSIGN_NEVER;
      return false;
    }
    deadline_ns_ = std::min(deadline_ns_, monotonic_ns + wait_ns_);
    return lost == 0 || monotonic_ns >= deadline_ns_;
  }

 private:
  static constexpr int64_t kLeastWaitNs = 500'000'000;

  int64_t wait_ns_;
  int64_t deadline_ns_ = FLOWSIGN_NEVER;
};

}  // namespace flowsign::tool
