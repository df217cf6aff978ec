#include "flow/verifying/state/tickets.h"

#include <utility>

#include "wire/ticket.h"

namespace flowsign::core {

Tickets::Tickets(const HashKernel& kernel, const BlockFields& first_verified)
    : kernel_(kernel),
      session_(first_verified.session),
      confirmed_sequence_(first_verified.first_sequence) {
  move_head(first_verified, kKept);
}

Tickets::State* Tickets::find(Ticket ticket) {
  if (states_[head_].ticket == ticket) return &states_[head_];
  for (State& state : states_) {
    if (state.ticket == ticket) return &state;
  }
  return nullptr;
}

Tickets::Standing Tickets::follow(const BlockFields& block) {
  State* state = find(block.ticket);
  if (state == nullptr) {
    const std::optional<Distance> distance = distance_ahead(block.ticket);
    if (!distance) return {};
    if (distance->in_next_chain) return {.is_first = !std::exchange(next_chain_shown_, true)};
    move_head(block, distance->steps);
    state = &states_[head_];
  }
  return {.in_reach = true, .is_first = !std::exchange(state->shown, true)};
}

void Tickets::confirm(const BlockFields& block, bool followed) {
  if (block.first_sequence > confirmed_sequence_) {
    confirmed_sequence_ = block.first_sequence;
    if (!followed && find(block.ticket) == nullptr) {
      // After a long gap, or the loss of a chain's last block, no earlier ticket is kept.
      const std::optional<Distance> distance = distance_ahead(block.ticket);
      move_head(block, distance ? distance->steps : kKept);
      ++epoch_;
    }
  }
  if (State* state = find(block.ticket)) state->shown = state->verified = true;
  if (block.ticket == states_[head_].ticket) head_salt_ = block.salt;
}

std::optional<Tickets::Distance> Tickets::distance_ahead(Ticket ticket) const {
  for (size_t steps = 1; steps <= limits::kTicketReach; ++steps) {
    ticket = previous_ticket(kernel_, session_, ticket);
    if (ticket == states_[head_].ticket) return Distance{steps, false};
    if (linking_salt(ticket) == head_salt_) return Distance{steps, true};
  }
  return std::nullopt;
}

void Tickets::move_head(const BlockFields& block, size_t steps) {
  head_ = (head_ + steps) % kKept;
  head_salt_ = block.salt;
  next_chain_shown_ = false;
  behind_head(0) = {block.ticket};
  for (size_t back = 1; back < steps; ++back) {
    behind_head(back) = {previous_ticket(kernel_, session_, behind_head(back - 1).ticket)};
  }
}

}  // namespace flowsign::core
