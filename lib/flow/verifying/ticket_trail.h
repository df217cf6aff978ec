#pragma once

#include <optional>

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

// The stretch of a session's ticket chain around its latest verified block.
class TicketTrail {
 public:
  struct Stop {
    Ticket ticket = 0;  // known up to the head
    unsigned failures = 0;
    bool settled = false;  // its block is fully verified, so another that shows it is a copy
  };

  TicketTrail(const HashKernel& kernel, const BlockFields& first_verified);

  // Nothing if the ticket is out of reach.
  Stop* find(Ticket ticket);
  void confirm(const BlockFields& block, bool settled);

  // For checks that run ahead of the verdicts: true once for each ticket, in the chain's order.
  bool reserve(Ticket ticket);

 private:
  static constexpr size_t kStops = std::bit_ceil(2U * limits::kTicketReach + 1);

  Stop& stop(int offset) { return stops_[(head_ + kStops + offset) % kStops]; }
  std::optional<int> offset_of(Ticket ticket);
  std::optional<int> steps_back(Ticket from, Ticket to) const;
  void move_head(Ticket ticket, int steps);

  const HashKernel& kernel_;
  uint32_t session_;
  uint32_t head_sequence_;
  size_t head_ = 0;
  std::array<Stop, kStops> stops_;
  Ticket reserved_ = 0;
  int reserved_ahead_ = 0;
};

}  // namespace flowsign::core
