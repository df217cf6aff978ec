#pragma once

#include <memory>

#include "flow/verifying/replay_window.h"
#include "flow/verifying/ticket_trail.h"

namespace flowsign::core {

// The sender's time, kept on the receiver's monotonic clock.
class SenderClock {
 public:
  SenderClock(Nanos block_time, flowsign_time now)
      : reading_(std::max(block_time, now.wall_ns)), read_at_(now.monotonic_ns) {}

  Nanos at(flowsign_time now) const { return reading_ + (now.monotonic_ns - read_at_); }
  void follow(Nanos block_time, flowsign_time now);

 private:
  Nanos reading_;
  Nanos read_at_;
};

struct Session {
  uint32_t id;
  uint32_t serial;  // unique in this verifier, whatever ids the senders chose
  Nanos floor;      // an earlier life of this session may have been forgotten up to here
  Nanos latest_time;
  SenderClock clock;
  TicketTrail tickets;
  ReplayWindow window;
};

// The sessions of one key.
class SessionTable {
 public:
  explicit SessionTable(Nanos floor) : floor_(floor) {}

  Session* find(uint32_t id) const {
    for (auto session = sessions_.rbegin(); session != sessions_.rend(); ++session) {
      if ((*session)->id == id) return session->get();
    }
    return nullptr;
  }

  // `session` is null for one that is not known yet.
  bool is_fresh(const Session* session, Nanos block_time, flowsign_time now, Nanos max_age) const {
    if (block_time <= (session != nullptr ? session->floor : floor_)) return false;
    if (max_age == kNever) return true;
    const Nanos expected = session != nullptr ? session->clock.at(now) : now.wall_ns;
    return block_time + kTimeUnit > expected - max_age &&
           block_time - max_age <= std::max(expected, now.wall_ns);
  }

  bool full() const { return sessions_.size() == limits::kSessionsPerKey; }
  // Evicts the session that was heard from longest ago, if the table is full.
  Session& open(const HashKernel& kernel, const BlockFields& block, uint32_t serial,
                flowsign_time now);

  // No block after this time was accepted.
  Nanos latest_time() const;

 private:
  std::vector<std::unique_ptr<Session>> sessions_;
  Nanos floor_;
};

}  // namespace flowsign::core
