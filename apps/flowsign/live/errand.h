// Runs file work on another thread, one job at a time, so that a slow disk cannot stall intake.
//
// libuv's pool will not do: signatures wait in it, and it is joined at exit even when stuck.
#pragma once

#include <future>
#include <thread>

#include "base/limits/live.h"

namespace flowsign::tool {

template <typename Result>
class Errand {
 public:
  Errand() = default;
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand() { wait(); }

  // `job` must own what it uses: if it is stuck when the errand ends, it is left behind.
  template <typename Job>
  void start(Job job) {
    std::packaged_task<Result()> task(std::move(job));
    result_ = task.get_future();
    std::thread(std::move(task)).detach();
  }

  // From `start` until `take`.
  bool busy() const { return result_.valid(); }
  bool done() const { return done_within(0); }
  // Gives a running job a moment to end.
  bool wait() const { return done_within(kExitPatienceNs); }
  // Once done: returns or throws what the job did.
  Result take() { return result_.get(); }

 private:
  bool done_within(int64_t ns) const {
    return busy() && result_.wait_for(std::chrono::nanoseconds(ns)) == std::future_status::ready;
  }

  std::future<Result> result_;
};

}  // namespace flowsign::tool
