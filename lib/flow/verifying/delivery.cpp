#include "flow/verifying/delivery.h"

#include "wire/rtp.h"

namespace flowsign::core {

void Delivery::take_with_care(const Verified& leaf, bool clear_padding_bit, Nanos now) {
  if (clear_padding_bit) {
    restored_.assign(leaf.payload.begin(), leaf.payload.end());
    restored_[0] ^= kRtpPaddingBit;
    Verified original = leaf;
    original.payload = restored_;
    take_whole(original, now);
  } else if (leaf.kind == LeafKind::kWhole || leaf.kind >= LeafKind::kHeartbeat) {
    take_whole(leaf, now);
  } else if (const std::optional<Verified> whole = reassembler_.add(leaf, now)) {
    take_whole(*whole, now);
  }
}

void Delivery::tick(Nanos now) {
  reassembler_.expire(now);
  while (early_.overfull() || deadline() <= now) release_through(early_.oldest()->item.place);
}

void Delivery::flush() {
  while (early_.oldest() != nullptr) release_through(early_.oldest()->item.place);
}

Nanos Delivery::deadline() const {
  return early_.oldest() != nullptr ? early_.oldest()->since + settings_.reorder_ns : kNever;
}

// Heartbeats come this way too, so that their numbers leave no gap to wait for.
void Delivery::take_whole(const Verified& item, Nanos now) {
  if (settings_.reorder_ns == 0) {
    deliver(item);
    return;
  }
  Place& next = next_in_session(item.place);
  if (item.place > next) {
    early_.add(item, now);
    if (early_.overfull()) tick(now);
  } else if (item.place == next) {
    next += item.leaves;
    deliver(item);
    release_through(item.place);
  } else {
    if (item.kind == LeafKind::kWhole) ++counters_[FLOWSIGN_VERIFIER_OUT_OF_ORDER];
    deliver(item);
  }
}

Place& Delivery::next_in_session(Place place) {
  const uint32_t serial = serial_at(place);
  const auto [found, added] = next_by_serial_.try_emplace(serial, place_of(serial, 0));
  // A forgotten session that is still alive merely waits once more.
  if (added && next_by_serial_.size() > limits::kSessionsPerKey) {
    const auto first = next_by_serial_.begin();
    next_by_serial_.erase(first == found ? std::next(first) : first);
  }
  return found->second;
}

// Delivers the session's held messages up to `place`, and then those that follow with no gap.
void Delivery::release_through(Place place) {
  Place& next = next_in_session(place);
  const Place start = place_of(serial_at(place), 0);
  while (const Verified* item = early_.from(start)) {
    if (item->place > std::max(place, next)) return;
    next = item->place + item->leaves;
    deliver(*item);
    early_.erase(item->place);
  }
}

}  // namespace flowsign::core
