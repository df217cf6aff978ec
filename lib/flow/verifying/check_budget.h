#pragma once

#include <algorithm>

#include "base/limits/flow.h"
#include "base/random.h"

namespace flowsign::core {

// Time that may be spent on signature checks that fail.
class CheckBudget {
 public:
  // Under a flood, what is left settles where refill and failures balance, and each claim has the
  // same small chance. First come, first served would give every refill to a forgery.
  bool admits(Nanos now, Random& random) {
    return plentiful(now) || static_cast<Nanos>(random.u32() % kPlenty) < left_;
  }

  bool plentiful(Nanos now) {
    if (now > refilled_at_) {
      const Nanos refill = (now - refilled_at_) / limits::kBudgetShareDivisor;
      left_ = std::min(left_ + refill, limits::kBudgetBurst);
      refilled_at_ = now;
    }
    return left_ >= kPlenty;
  }

  void charge(Nanos check_time) { left_ -= check_time; }

 private:
  static constexpr Nanos kPlenty = limits::kBudgetBurst / 2;

  Nanos left_ = limits::kBudgetBurst;
  Nanos refilled_at_ = 0;
};

}  // namespace flowsign::core
