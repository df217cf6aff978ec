#include "net/queue.h"

#include <algorithm>

namespace flowsign::net {

DatagramQueue::DatagramQueue(size_t bytes)
    : byte_capacity_(bytes),
      entry_capacity_(bytes / core::kQueueBytesPerEntry),
      bytes_(std::make_unique_for_overwrite<uint8_t[]>(byte_capacity_)),
      entries_(std::make_unique_for_overwrite<flowsign_datagram[]>(entry_capacity_)) {}

bool DatagramQueue::push(const flowsign_datagram& datagram) {
  if (count_ == entry_capacity_) return false;
  const size_t room = std::max<size_t>(datagram.size, 1);
  size_t start = tail_;
  if (!empty() && tail_ < head()) {
    if (tail_ + room >= head()) return false;
  } else if (tail_ + room > byte_capacity_) {
    if (empty() || room >= head()) return false;
    start = 0;
  }
  std::copy_n(datagram.data, datagram.size, &bytes_[start]);
  size_t entry = first_ + count_++;
  if (entry >= entry_capacity_) entry -= entry_capacity_;
  entries_[entry] = {&bytes_[start], datagram.size, datagram.tag};
  tail_ = start + room;
  return true;
}

Datagrams DatagramQueue::front() const {
  return {&entries_[first_], std::min(count_, entry_capacity_ - first_)};
}

void DatagramQueue::pop(size_t count) {
  first_ = (first_ + count) % entry_capacity_;
  count_ -= count;
  if (empty()) first_ = tail_ = 0;
}

bool DatagramQueue::half_full() const {
  if (empty()) return false;
  const size_t used = tail_ > head() ? tail_ - head() : tail_ + byte_capacity_ - head();
  return used > byte_capacity_ / 2 || count_ > entry_capacity_ / 2;
}

}  // namespace flowsign::net
