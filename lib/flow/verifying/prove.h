// Step 4: decides whether each hashed datagram is authentic, in the cheapest way that it can: from
// a cached block, from a later block's splice, or by checking its signature. It accepts nothing.
//
// A check is free for the first datagram that shows a ticket, or that matches a commitment to the
// next chain of tickets. Such checks are made in jobs of eight, here or on other threads. Any other
// check that fails is paid for from a budget.
#pragma once

#include "flow/budget.h"
#include "flow/tuning.h"
#include "flow/verifying/state/block_cache.h"

namespace flowsign::core {

class Prover {
 public:
  // kNow does the work of unfinished jobs itself, and holds nothing.
  enum class Urgency { kMayWait, kNow };

  Prover(const flowsign_verifier_settings& settings, const FlowTuning& tuning);

  // `runs` are the batch's. Returns how many at its front are ready for `commit`; the caller must
  // drop those before the next call.
  size_t prove(std::span<Run> runs, Nanos now, Urgency urgency);
  // When the first run has been held for long enough.
  Nanos deadline() const { return held_until_; }
  // For when the batch's runs are made anew.
  void start_over() { started_ = proved_ = 0; }

  // For a run outside the batch, at once.
  void prove_alone(Run& run, Nanos now);
  // Returns the cost of checking a genuine datagram with the wrong one of two keys.
  void refund(const Run& run) { open_budget_.refund(run.charged); }
  // Whether the run's one datagram passes at `level`. It adds nothing to the cache.
  bool raise(Run& run, unsigned level);

  BlockCache& cache() { return cache_; }
  VerifierCounters counters() const { return sum(counters_, cache_.counters()); }

 private:
  // One size of one history tree.
  struct TreeVersion {
    const Sender* sender = nullptr;
    LogId log{};
    uint32_t tree = 0;
    uint32_t size = 0;

    auto operator<=>(const TreeVersion&) const = default;
  };
  struct SplicedRun {
    TreeVersion version;
    Run* run;
  };

  void prove_by_splices(std::span<Run> runs);
  void prove_run(Run& run);
  bool prove_together(Run& run, CachedBlock& block);
  CachedBlock* prove_from_cache(const Run& run, Received& datagram);
  size_t count_ready(std::span<Run> runs, Urgency urgency);

  bool are_threads_worthwhile(std::span<const Run> runs) const;
  void submit_jobs(std::span<Run> runs);
  static void help_jobs(std::span<Run> runs);
  bool waits_for_job(std::span<Run> runs);
  CheckJob& fill_job(std::span<Run>& runs);
  std::shared_ptr<CheckJob> idle_job();
  CachedBlock* take_job_result(Run& run);

  void follow_ticket(Run& run) const;
  void advance_tickets(Run& run);
  CachedBlock* check_within_budget(Run& run, Received& datagram);
  CachedBlock* check(Run& run, Received& datagram, Budget* budget);
  void draft_block(const Run& run, const Received& datagram, unsigned level, CachedBlock& draft);
  CachedBlock* conclude(Run& run, Received& datagram, CachedBlock& draft,
                        const std::optional<KeyPeriod>& result);
  static unsigned level_for(const Run& run);
  static Tickets::State* ticket_of(const Run& run);

  std::string stream_;
  bool stored_;
  bool uses_splices_;
  Nanos compromised_at_;
  Nanos hold_;
  void (*submit_)(void* user, flowsign_job* job);
  void* user_;

  VerifierCounters counters_{};
  NodeHasher node_hasher_;
  BlockCache cache_;
  CachedBlock draft_;  // a block is assembled apart, so that one that fails displaces nothing
  Random random_;
  Budget open_budget_;
  Budget second_budget_;
  std::vector<std::shared_ptr<CheckJob>> jobs_;
  std::vector<SplicedRun> newest_first_;

  Nanos now_ = 0;
  Nanos held_until_ = kNever;
  // How many of the batch's runs have had their tickets and splices followed, and been proved.
  size_t started_ = 0;
  size_t proved_ = 0;
  // By advance_tickets(), so waiting runs whose tickets were out of reach may now be within it.
  bool head_has_advanced_ = false;
};

}  // namespace flowsign::core
