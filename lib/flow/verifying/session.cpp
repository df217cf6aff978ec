#include "flow/verifying/session.h"

namespace flowsign::core {

void SenderClock::follow(Nanos block_time, flowsign_time now) {
  // A monotonic clock that runs fast would in the end make every packet look old. The reading
  // sinks only toward the wall clock, or packets delayed a little more each time would drag it.
  constexpr Nanos kDriftDivisor = 1000;
  Nanos reading = at(now);
  if (reading > now.wall_ns && now.monotonic_ns > read_at_) {
    reading = std::max(now.wall_ns, reading - (now.monotonic_ns - read_at_) / kDriftDivisor);
  }
  reading_ = std::max(reading, block_time);
  read_at_ = now.monotonic_ns;
}

Session& SessionTable::open(const HashKernel& kernel, const BlockFields& block, uint32_t serial,
                            flowsign_time now) {
  auto session = std::make_unique<Session>(Session{
      .id = block.session,
      .serial = serial,
      .floor = floor_,
      .latest_time = block.time,
      .clock = SenderClock(block.time, now),
      .tickets = TicketTrail(kernel, block),
  });
  if (full()) {
    const auto oldest = std::min_element(
        sessions_.begin(), sessions_.end(),
        [](const auto& a, const auto& b) { return a->latest_time < b->latest_time; });
    floor_ = std::max(floor_, (*oldest)->latest_time);
    sessions_.erase(oldest);
  }
  return *sessions_.emplace_back(std::move(session));
}

Nanos SessionTable::latest_time() const {
  Nanos latest = floor_;
  for (const auto& session : sessions_) latest = std::max(latest, session->latest_time);
  return latest;
}

}  // namespace flowsign::core
