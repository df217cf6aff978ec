#pragma once

#include <memory>

#include "net/system.h"

namespace flowsign::net {

// Copies of datagrams, first in, first out, in fixed memory. It starts again from its first byte
// whenever it empties, so a queue that keeps up touches few pages.
class DatagramQueue {
 public:
  explicit DatagramQueue(size_t bytes);

  // False when there is no room.
  bool push(const flowsign_datagram& datagram);
  // Some of the oldest, and at least one unless empty. Valid until the next push.
  Datagrams front() const;
  void pop(size_t count);

  bool empty() const { return count_ == 0; }
  size_t size() const { return count_; }
  bool half_full() const;

 private:
  size_t head() const { return static_cast<size_t>(entries_[first_].data - bytes_.get()); }

  size_t byte_capacity_;
  size_t entry_capacity_;
  std::unique_ptr<uint8_t[]> bytes_;
  std::unique_ptr<flowsign_datagram[]> entries_;
  size_t first_ = 0;
  size_t count_ = 0;
  size_t tail_ = 0;  // equals the head only when empty
};

}  // namespace flowsign::net
