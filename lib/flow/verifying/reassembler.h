#pragma once

#include "flow/verifying/claim.h"
#include "flow/verifying/held_payloads.h"

namespace flowsign::core {

// Joins the pieces of split payloads, in whatever order they come.
class Reassembler {
 public:
  explicit Reassembler(VerifierCounters& counters) : counters_(counters) {}

  // The whole payload, if this piece completes it. It is valid until the next call.
  std::optional<Verified> add(const Verified& piece, Nanos now);
  void expire(Nanos now);

  template <typename Predicate>
  void drop_if(Predicate&& unwanted) {
    counters_[FLOWSIGN_VERIFIER_PIECES_DROPPED] += held_.erase_if(unwanted);
  }

 private:
  std::optional<Place> find_end(const Verified& piece, LeafKind end, int direction) const;
  std::optional<Verified> join(const Verified& piece, Place first, Place last);

  VerifierCounters& counters_;
  HeldPayloads held_;
  Bytes whole_;
};

}  // namespace flowsign::core
