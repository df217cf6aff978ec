#pragma once

#include "flow/verifying/reassembler.h"

namespace flowsign::core {

// The only way from a verified leaf to the user: pieces are joined, and with `reorder_ns` each
// session's messages wait that long for earlier ones.
class Delivery {
 public:
  Delivery(const flowsign_verifier_settings& settings, VerifierCounters& counters)
      : settings_(settings), counters_(counters), reassembler_(counters) {}

  void take(const Verified& leaf, bool clear_padding_bit, Nanos now) {
    if (leaf.kind == LeafKind::kWhole && !clear_padding_bit && settings_.reorder_ns == 0) {
      deliver(leaf);
    } else {
      take_with_care(leaf, clear_padding_bit, now);
    }
  }

  void tick(Nanos now);
  void flush();
  Nanos deadline() const;

  template <typename Predicate>
  void drop_if(Predicate&& unwanted) {
    reassembler_.drop_if(unwanted);
    early_.erase_if(unwanted);
  }

 private:
  void take_with_care(const Verified& leaf, bool clear_padding_bit, Nanos now);
  void take_whole(const Verified& item, Nanos now);
  Place& next_in_session(Place place);
  void release_through(Place place);
  void deliver(const Verified& item);

  const flowsign_verifier_settings& settings_;
  VerifierCounters& counters_;
  Reassembler reassembler_;
  Bytes restored_;
  HeldPayloads early_;
  std::map<uint32_t, Place> next_by_serial_;
};

}  // namespace flowsign::core
