#include "flow/verifying/backlog.h"

namespace flowsign::core {

bool Backlog::add(const flowsign_datagram& datagram) {
  if (!ring_) ring_ = std::make_unique_for_overwrite<std::array<uint8_t, limits::kBacklogBytes>>();
  const std::optional<size_t> offset = place_for(datagram.size);
  if (!offset) return false;
  uint8_t* copy = ring_->data() + *offset;
  std::copy_n(datagram.data, datagram.size, copy);
  clearances_.resize(datagrams_.size() + 1);
  datagrams_.push_back({copy, datagram.size, datagram.tag});
  ring_end_ = *offset + datagram.size;
  return true;
}

void Backlog::drop_first(size_t count) {
  front_ += count;
  if (2 * front_ < datagrams_.size()) return;
  const auto dead = static_cast<ptrdiff_t>(front_);
  datagrams_.erase(datagrams_.begin(), datagrams_.begin() + dead);
  clearances_.erase(clearances_.begin(), clearances_.begin() + dead);
  dropped_ += front_;
  front_ = 0;
}

std::optional<size_t> Backlog::place_for(size_t size) const {
  if (empty()) return size <= limits::kBacklogBytes ? std::optional<size_t>(0) : std::nullopt;
  if (datagrams().size() == limits::kBacklogDatagrams) return std::nullopt;
  // The end never catches up with the start, so equal offsets mean that nothing has wrapped.
  const auto start = static_cast<size_t>(datagrams().front().data - ring_->data());
  if (ring_end_ < start) return size < start - ring_end_ ? std::optional(ring_end_) : std::nullopt;
  if (size <= limits::kBacklogBytes - ring_end_) return ring_end_;
  return size < start ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace flowsign::core
