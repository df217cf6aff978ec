#pragma once

#include "flow/verifying/claim.h"

namespace flowsign::core {

// Copies of datagrams that wait for their verdict, in order of arrival. Each has a number, which
// counts up for as long as the verifier lives.
class Backlog {
 public:
  bool empty() const { return front_ == datagrams_.size(); }
  uint64_t first_number() const { return dropped_ + front_; }
  uint64_t end_number() const { return dropped_ + datagrams_.size(); }

  // False if there is no room. An empty backlog has room for any datagram up to kMaxDatagram.
  [[nodiscard]] bool add(const flowsign_datagram& datagram);
  void drop_first(size_t count);

  std::span<const flowsign_datagram> datagrams() const {
    return std::span(datagrams_).subspan(front_);
  }
  std::span<Clearance> clearances() { return std::span(clearances_).subspan(front_); }

 private:
  std::optional<size_t> place_for(size_t size) const;

  // Left uninitialised, so that only the pages in use take memory.
  std::unique_ptr<std::array<uint8_t, limits::kBacklogBytes>> ring_;
  size_t ring_end_ = 0;
  std::vector<flowsign_datagram> datagrams_;
  std::vector<Clearance> clearances_;
  size_t front_ = 0;
  uint64_t dropped_ = 0;
};

}  // namespace flowsign::core
