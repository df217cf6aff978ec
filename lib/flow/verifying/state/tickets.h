#pragma once

#include <optional>

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

// The latest stretch of a session's ticket chain. Only the sender can reveal the next ticket, so
// the head moves on as soon as any datagram shows one, even a forgery that copied it.
//
// The salt that came with the head may be a commitment to the next chain. It may also be forged,
// and has only 4 bytes, so the head moves to a new chain only when one of its blocks verifies.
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
    bool has_free_check = false;
  };

  Tickets(const HashKernel& kernel, const BlockFields& first_verified);

  // Among the head and the tickets in reach behind it.
  State* find(Ticket ticket);
  bool reaches(Ticket ticket);

  // For a block that is not verified yet. Moves the head to a ticket that is in reach ahead of it.
  Standing follow(const BlockFields& block);

  // These two are for a session's highest block, once it has passed at full level.
  // Moves the head to a ticket in reach, or into the next chain. False if the ticket is neither.
  bool advance_to(const BlockFields& block);
  // The same, but any other ticket becomes the head too, and no earlier one is kept.
  void jump_to(const BlockFields& block);

  void mark_verified(Ticket ticket);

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
  uint32_t head_salt_ = 0;
  bool next_chain_shown_ = false;
  size_t head_ = 0;
  std::array<State, kKept> states_;
};

}  // namespace flowsign::core
