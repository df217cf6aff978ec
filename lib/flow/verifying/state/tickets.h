#pragma once

#include <optional>

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

// The latest stretch of a session's ticket chain. Only the sender can reveal the next ticket, so
// the head moves on as soon as any datagram shows one, even a forgery that copied it.
//
// A new chain is recognised by the salt of the head's block. That salt may be forged, and is short
// enough to search, so the head moves to a new chain only when one of its blocks verifies.
class Tickets {
 public:
  struct State {
    Ticket ticket = 0;
    unsigned failures = 0;
    bool shown = false;     // by a datagram, which then got a free check
    bool verified = false;  // its block is, so any other block that shows it is a forgery
  };
  struct Standing {
    bool in_reach = false;
    bool is_first = false;  // to show its ticket, or to show any ticket of the next chain
  };

  Tickets(const HashKernel& kernel, const BlockFields& first_verified);

  // Among the head and the tickets in reach behind it.
  State* find(Ticket ticket);
  bool reaches(Ticket ticket) { return find(ticket) != nullptr || distance_ahead(ticket); }

  // For a block that is not verified yet. Moves the head to a ticket that is in reach ahead of it.
  Standing follow(const BlockFields& block);
  // For a block that passed at full level. `followed`: follow() found its ticket in reach.
  void confirm(const BlockFields& block, bool followed);
  // Counts from 1, and rises when the head moves to a ticket that follow() did not reach.
  uint32_t epoch() const { return epoch_; }

 private:
  static constexpr size_t kKept = limits::kTicketReach + 1;

  struct Distance {
    size_t steps;
    bool in_next_chain;
  };

  State& behind_head(size_t steps) { return states_[(head_ + kKept - steps) % kKept]; }
  std::optional<Distance> distance_ahead(Ticket ticket) const;
  void move_head(const BlockFields& block, size_t steps);

  const HashKernel& kernel_;
  uint32_t session_;
  uint32_t confirmed_sequence_;
  uint32_t epoch_ = 1;
  uint32_t head_salt_ = 0;
  bool next_chain_shown_ = false;
  size_t head_ = 0;
  std::array<State, kKept> states_;
};

}  // namespace flowsign::core
