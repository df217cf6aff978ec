#pragma once

#include <flowsign/flow.h>

#include <atomic>
#include <memory>

// Public-key work that another thread may do. It holds all that it needs, so it can outlive the
// signer or verifier that made it.
struct flowsign_job : std::enable_shared_from_this<flowsign_job> {
  virtual ~flowsign_job() = default;

  // Call on the owner's thread before handing the job to a `submit` callback.
  flowsign_job* lend() {
    lent_ = shared_from_this();
    started_ = done_ = returned_ = false;
    return this;
  }

  // What flowsign_job_run does.
  void run_and_return() {
    const auto keep_alive = std::move(lent_);
    run_once();
    returned_ = true;
  }

  // The owner may get there first. False if someone else did.
  bool run_once() {
    if (started_.exchange(true)) return false;
    work();
    done_ = true;
    return true;
  }

  bool done() const { return done_; }
  bool reusable() const { return returned_; }

  // A failure, even an exception, must read as "not signed" or "not verified".
  virtual void work() noexcept = 0;

 private:
  std::shared_ptr<flowsign_job> lent_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> done_ = false;
  std::atomic<bool> returned_ = true;
};
