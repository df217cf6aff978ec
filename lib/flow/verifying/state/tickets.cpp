#include "flow/verifying/state/tickets.h"

#include <utility>

#include "wire/ticket.h"

namespace flowsign::core {

Tickets::Tickets(const HashKernel& kernel, const BlockFields& first_verified)
    : kernel_(kernel), session_(first_verified.session) {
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
    state = &states_[head_];
  }
  return {.in_reach = true, .has_free_check = !std::exchange(state->shown, true)};
}

bool Tickets::advance_to(const BlockFields& block) {
  if (find(block.ticket) != nullptr) return true;
  const std::optional<Distance> distance = distance_ahead(block.ticket);
  if (distance) move_head(block, distance->steps);
  return distance.has_value();
}

void Tickets::jump_to(const BlockFields& block) {
  if (!advance_to(block)) move_head(block, kKept);
}

void Tickets::mark_verified(Ticket ticket) {
  if (State* state = find(ticket)) state->shown = state->verified = true;
}

// The head goes before its salt, which a forger may have taken from a later ticket of this chain.
std::optional<Tickets::Distance> Tickets::distance_ahead(Ticket ticket) const {
  std::optional<Distance> by_salt;
  for (size_t steps = 1; steps <= limits::kTicketReach; ++steps) {
    ticket = previous_ticket(kernel_, session_, ticket);
    if (ticket == states_[head_].ticket) return Distance{steps, false};
    if (commitment_in(ticket) == head_salt_) by_salt = Distance{steps, true};
  }
  return by_salt;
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
