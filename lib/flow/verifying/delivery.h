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

  void deliver(const Verified& item) {
    if (item.kind != LeafKind::kWhole) return;
    ++counters_[FLOWSIGN_VERIFIER_DELIVERED];
    counters_[FLOWSIGN_VERIFIER_BYTES] += item.payload.size();
    // An empty payload still gets a pointer that memcpy and fwrite may be given.
    static constexpr uint8_t kNothing = 0;
    const uint8_t* data = item.payload.empty() ? &kNothing : item.payload.data();
    const flowsign_message message{data, item.payload.size(), item.tag, &item.origin};
    settings_.deliver(settings_.user, &message);
  }

  const flowsign_verifier_settings& settings_;
  VerifierCounters& counters_;
  Reassembler reassembler_;
  Bytes restored_;
  HeldPayloads early_;
  std::map<uint32_t, Place> next_by_serial_;
};

}  // namespace flowsign::core
