#include "flow/verifying/reassembler.h"

namespace flowsign::core {

std::optional<Verified> Reassembler::add(const Verified& piece, Nanos now) {
  if (const std::optional<Place> last = find_end(piece, LeafKind::kLastPiece, +1)) {
    if (const std::optional<Place> first = find_end(piece, LeafKind::kFirstPiece, -1)) {
      return join(piece, *first, *last);
    }
  }
  held_.add(piece, now);
  expire(now);
  return std::nullopt;
}

void Reassembler::expire(Nanos now) {
  while (const HeldPayloads::Held* oldest = held_.oldest()) {
    if (!held_.overfull() && now - oldest->since < limits::kPieceLifetime) return;
    held_.erase(oldest->item.place);
    ++counters_[FLOWSIGN_VERIFIER_PIECES_DROPPED];
  }
}

std::optional<Place> Reassembler::find_end(const Verified& piece, LeafKind end,
                                           int direction) const {
  if (piece.kind == end) return piece.place;
  const Verified* at = held_.at(piece.place + direction);
  while (at != nullptr && at->kind == LeafKind::kMiddlePiece) at = held_.at(at->place + direction);
  if (at == nullptr || at->kind != end || serial_at(at->place) != serial_at(piece.place)) {
    return std::nullopt;
  }
  return at->place;
}

std::optional<Verified> Reassembler::join(const Verified& piece, Place first, Place last) {
  const auto part = [&](Place place) { return place == piece.place ? &piece : held_.at(place); };
  Verified whole = *part(first);
  whole.kind = LeafKind::kWhole;
  whole.leaves = static_cast<uint32_t>(last - first + 1);
  whole.tag = piece.tag;
  whole_.clear();
  for (Place place = first; place <= last; ++place) {
    const Verified& next = *part(place);
    whole_.insert(whole_.end(), next.payload.begin(), next.payload.end());
    // A payload is as well checked as its least checked piece.
    flowsign_origin& origin = whole.origin;
    origin.level = std::min(origin.level, next.origin.level);
    origin.strength_bits = std::min(origin.strength_bits, next.origin.strength_bits);
    origin.key_period_end_ns = std::max(origin.key_period_end_ns, next.origin.key_period_end_ns);
    if (place != piece.place) held_.erase(place);
  }
  if (whole_.size() > limits::kMaxPayload) {
    counters_[FLOWSIGN_VERIFIER_PIECES_DROPPED] += whole.leaves;
    return std::nullopt;
  }
  whole.payload = whole_;
  return whole;
}

}  // namespace flowsign::core
