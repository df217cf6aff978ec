#include "flow/signing/ticket_chain.h"

#include <algorithm>

#include "base/limits/flow.h"
#include "wire/ticket.h"

namespace flowsign::core {

TicketChain::TicketChain(const HashKernel& kernel, Random& random, uint32_t session,
                         size_t segments)
    : kernel_(kernel), random_(random), session_(session), segments_(segments) {
  starts_.reserve(segments_);
  next_starts_.reserve(segments_);
  segment_.reserve(kSegmentSize);
  while (next_starts_.size() < std::min(segments_, limits::kFirstTicketSegments)) grow_next_chain();
}

Ticket TicketChain::next() {
  if (segment_.empty()) open_segment();
  const Ticket ticket = segment_.back();
  segment_.pop_back();
  // The next chain is complete when this one runs out.
  ++used_;
  if (next_starts_.size() * length_ < segments_ * used_) grow_next_chain();
  return ticket;
}

std::optional<uint32_t> TicketChain::commitment() const {
  if (used_ < length_) return std::nullopt;
  return commitment_in(skip_segment(next_starts_.back()));
}

Ticket TicketChain::skip_segment(Ticket start) const {
  for (size_t i = 0; i < kSegmentSize; ++i) start = previous_ticket(kernel_, session_, start);
  return start;
}

void TicketChain::grow_next_chain() {
  if (next_starts_.empty()) {
    const auto start = random_.array<sizeof(Ticket)>();
    next_starts_.push_back(Reader(start).u64());
    return;
  }
  next_starts_.push_back(skip_segment(next_starts_.back()));
}

void TicketChain::open_segment() {
  if (starts_.empty()) {
    starts_.swap(next_starts_);
    length_ = starts_.size() * kSegmentSize;
    used_ = 0;
  }
  segment_.push_back(starts_.back());
  starts_.pop_back();
  while (segment_.size() < kSegmentSize) {
    segment_.push_back(previous_ticket(kernel_, session_, segment_.back()));
  }
}

}  // namespace flowsign::core
