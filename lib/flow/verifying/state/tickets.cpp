#include "flow/verifying/state/tickets.h"

#include <utility>

#include "wire/ticket.h"

namespace flowsign::core {

Tickets::Tickets(const HashKernel& kernel, const BlockFields& first_verified)
    : kernel_(kernel),
      session_(first_verified.session),
      confirmed_sequence_(first_verified.first_sequence),
      confirmed_ticket_(first_verified.ticket) {
  move_head(first_verified, kKept);
}

Tickets::State* Tickets::find(Ticket ticket) {
  if (states_[head_].ticket == ticket) return &states_[head_];
  for (State& state : states_) {
    if (state.ticket == ticket) return &state;
  }
  return nullptr;
}

bool Tickets::reaches(Ticket ticket) {
  if (find(ticket) != nullptr) return true;
  const std::optional<Distance> distance = distance_ahead(ticket);
  return distance && !distance->in_next_chain;
}

Tickets::Standing Tickets::follow(const BlockFields& block) {
  State* state = find(block.ticket);
  if (state == nullptr) {
    const std::optional<Distance> distance = distance_ahead(block.ticket);
    if (!distance) return {};
    if (distance->in_next_chain) return {.has_free_check = !std::exchange(next_chain_shown_, true)};
    move_head(block, distance->steps);
    head_lead_ += distance->steps;
    state = &states_[head_];
  }
  return {.in_reach = true, .has_free_check = !std::exchange(state->shown, true)};
}

void Tickets::confirm(const BlockFields& block) {
  if (block.first_sequence > confirmed_sequence_) {
    if (const std::optional<size_t> steps = steps_after_confirmed(block.ticket)) {
      head_lead_ -= *steps;
    } else {
      // It is ahead of the head. If the distance is unknown, no earlier ticket is kept.
      const std::optional<Distance> distance = distance_ahead(block.ticket);
      move_head(block, distance ? distance->steps : kKept);
      head_lead_ = 0;
      ++epoch_;
    }
    confirmed_sequence_ = block.first_sequence;
    confirmed_ticket_ = block.ticket;
  }
  if (State* state = find(block.ticket)) state->shown = state->verified = true;
}

std::optional<Tickets::Distance> Tickets::distance_ahead(Ticket ticket) const {
  for (size_t steps = 1; steps <= limits::kTicketReach; ++steps) {
    ticket = previous_ticket(kernel_, session_, ticket);
    if (ticket == states_[head_].ticket) return Distance{steps, false};
    if (commitment_in(ticket) == head_salt_) return Distance{steps, true};
  }
  return std::nullopt;
}

// For a ticket that is not ahead of the head. The confirmed block then moves as far as this has
// walked, so each step of the head is walked once at most.
std::optional<size_t> Tickets::steps_after_confirmed(Ticket ticket) const {
  if (ticket == states_[head_].ticket) return head_lead_;
  for (size_t steps = 1; steps < head_lead_; ++steps) {
    ticket = previous_ticket(kernel_, session_, ticket);
    if (ticket == confirmed_ticket_) return steps;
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
