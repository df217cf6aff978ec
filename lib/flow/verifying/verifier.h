#pragma once

#include "flow/verifying/judge.h"
#include "flow/verifying/parallel_checks.h"
#include "flow/verifying/splice_walker.h"

namespace flowsign::core {

// Decides when datagrams go before the judge: at once, or after a wait in the backlog for a
// splice or for another thread. flow.h documents each method.
class Verifier {
 public:
  static Result<std::unique_ptr<Verifier>> create(const TrustList& trust,
                                                  const flowsign_verifier_settings& settings,
                                                  const FlowTuning& tuning = {});

  void push(std::span<const flowsign_datagram> datagrams, flowsign_time now);
  void tick(flowsign_time now);
  Nanos deadline() const { return std::min(deferred_until_, delivery_.deadline()); }
  void flush(flowsign_time now);
  Result<> set_trust(const TrustList& trust);

  bool raise(const flowsign_datagram& datagram, unsigned level) {
    return judge_.raise(datagram, level);
  }
  size_t raise_cached(size_t limit) { return authenticator_.cache().raise_oldest(limit); }

  const VerifierCounters& counters() const { return counters_; }
  const FlowHealth& health() const { return health_; }
  std::string explain() const;

 private:
  Verifier(const flowsign_verifier_settings& settings, const FlowTuning& tuning);

  bool can_use_splices(std::span<const flowsign_datagram> datagrams) const;
  void judge_at_once(std::span<const flowsign_datagram> datagrams, flowsign_time now);
  void hold(std::span<const flowsign_datagram> datagrams, flowsign_time now);
  void release(flowsign_time now);
  void force_progress(flowsign_time now);

  std::string stream_;
  flowsign_verifier_settings settings_;
  VerifierCounters counters_{};
  FlowHealth health_;
  Keyring keyring_;
  Screen screen_;
  LeafHasher leaf_hasher_;
  Authenticator authenticator_;
  Delivery delivery_;
  Judge judge_;

  SpliceWalker splices_;
  ParallelChecks parallel_;
  std::vector<Clearance> clearances_;
  Backlog backlog_;
  Nanos deferred_until_ = kNever;
};

}  // namespace flowsign::core
