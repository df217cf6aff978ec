#pragma once

#include <flowsign/flow.h>

#include <string>

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

using VerdictCounts = std::array<uint64_t, FLOWSIGN_KEY_NOT_ALLOWED + 1>;

// What an operator wants to know: whether the sender is there, and why datagrams are rejected.
class FlowHealth {
 public:
  // `kind` is that of the last of the leaves. `newest`: no later leaf of its session is accepted.
  void accepted(size_t leaves, LeafKind kind, Nanos signed_at, bool newest, Nanos now) {
    verdicts_[FLOWSIGN_ACCEPTED] += leaves;
    rejecting_ = false;
    last_accepted_at_ = now;
    if (!newest) return;
    const Heard heard{kind, signed_at, now};
    last_ = heard;
    if (signed_at >= latest_signed_.signed_at || latest_signed_.is_old(now)) latest_signed_ = heard;
  }
  // `fields` count only if they parsed, which any verdict but malformed implies.
  void rejected(flowsign_verdict verdict, const FixedFields& fields, flowsign_time now);

  const VerdictCounts& verdicts() const { return verdicts_; }
  flowsign_sender_state sender_state(Nanos now) const;
  std::string explain(std::string_view stream, Nanos max_age) const;

 private:
  struct Heard {
    LeafKind kind = LeafKind::kWhole;
    Nanos signed_at = 0;
    Nanos accepted_at = 0;

    bool is_old(Nanos now) const { return now > accepted_at + limits::kSenderGoneAfter; }
  };

  std::string explain_age(Nanos max_age) const;

  VerdictCounts verdicts_{};
  Heard last_;
  // It speaks for the sender while it is recent, so that withheld datagrams of an earlier session
  // cannot end a live flow. It must give way in time, since a sender's clock may step back.
  Heard latest_signed_;
  Nanos last_accepted_at_ = 0;

  bool rejecting_ = false;
  VerdictCounts before_rejecting_{};
  uint16_t unknown_key_hint_ = 0;
  Nanos stale_by_ = 0;
};

}  // namespace flowsign::core
