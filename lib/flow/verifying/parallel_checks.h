#pragma once

#include "flow/job.h"
#include "flow/verifying/authenticator.h"
#include "flow/verifying/backlog.h"
#include "flow/verifying/leaf_hasher.h"
#include "flow/verifying/screen.h"

namespace flowsign::core {

// Has other threads check the signatures of blocks that wait in the backlog. Like the splice
// walker it only saves work, and each ticket buys one such check, so forgeries cannot fill the
// threads.
class ParallelChecks {
 public:
  ParallelChecks(const flowsign_verifier_settings& settings, const Screen& screen,
                 LeafHasher& leaf_hasher, Authenticator& authenticator, VerifierCounters& counters);

  // Whether one push brings so many slow checks that this thread is evidently behind.
  bool worthwhile(std::span<const flowsign_datagram> datagrams, Nanos now);

  // Call for each datagram that enters the backlog, and then submit().
  void consider(const flowsign_datagram& datagram, uint64_t number, flowsign_time now);
  void submit();

  // Writes finished results into the backlog. Returns the first number that has to wait longer.
  uint64_t collect(Backlog& backlog);
  // For when waiting is no option: runs a job that no thread has started, or gives up the oldest.
  void hurry();
  void abandon_all();

 private:
  class Job;

  std::shared_ptr<Job> empty_job();

  const flowsign_verifier_settings& settings_;
  const Screen& screen_;
  LeafHasher& leaf_hasher_;
  Authenticator& authenticator_;
  VerifierCounters& counters_;
  Ticket last_ticket_ = 0;
  std::shared_ptr<Job> filling_;
  std::vector<std::shared_ptr<Job>> running_;
  std::vector<std::shared_ptr<Job>> spare_;
};

}  // namespace flowsign::core
