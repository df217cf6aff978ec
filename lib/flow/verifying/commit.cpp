#include "flow/verifying/commit.h"

namespace flowsign::core {

flowsign_verdict Committer::verdict_on(const Received& datagram) const {
  if (datagram.is_new())
    return datagram.contradicts_cache ? FLOWSIGN_FORGED : datagram.proof.verdict;
  if (!datagram.hashed) return datagram.screened;
  // A repeat may be an altered copy. A recording spends a check to tell; a live flow, only hashes.
  if (stored_) {
    return datagram.proof.verdict == FLOWSIGN_ACCEPTED ? datagram.screened : datagram.proof.verdict;
  }
  const bool altered = datagram.screened == FLOWSIGN_REPLAYED && datagram.contradicts_cache;
  return altered ? FLOWSIGN_FORGED : datagram.screened;
}

std::unique_ptr<Session> Committer::commit(Run& run, flowsign_time now) {
  Session* session = run.sender != nullptr ? run.session() : nullptr;
  const uint64_t missing = session != nullptr ? session->window.missing() : 0;
  std::unique_ptr<Session> evicted;
  const Received* last_accepted = nullptr;

  for (Received& datagram : run.datagrams) {
    datagram.verdict = verdict_on(datagram);
    if (datagram.verdict == FLOWSIGN_ACCEPTED && session == nullptr) {
      if (datagram.proof.level == run.sender->full_level) {
        evicted = run.sender->sessions.add(new_session(run, now));
        session = run.session();
      } else {
        datagram.verdict = FLOWSIGN_STALE;  // its session was evicted after it was proved
      }
    }
    if (datagram.verdict == FLOWSIGN_ACCEPTED) {
      if (tracks_gaps_) datagram.gap = session->window.update_gaps(datagram.sequence);
      session->window.accept(datagram.sequence);
      ++run.sender->accepted;
      statistics_.count_accepted();
      if (datagram.leaf.kind == LeafKind::kHeartbeat) ++counters_[FLOWSIGN_VERIFIER_HEARTBEATS];
      if (datagram.leaf.kind == LeafKind::kEnd) ++counters_[FLOWSIGN_VERIFIER_ENDS];
      last_accepted = &datagram;
    } else {
      count_refusal(run, datagram.verdict, now);
    }
  }

  if (last_accepted != nullptr) {
    counters_[FLOWSIGN_VERIFIER_LOST] += session->window.missing() - missing;
    run.sender->lost += session->window.missing() - missing;
    update_session(*session, run, *last_accepted, now);
  }
  if (evicted) ++counters_[FLOWSIGN_VERIFIER_SESSIONS_EVICTED];
  return evicted;
}

void Committer::count_refusal(const Run& run, flowsign_verdict verdict, flowsign_time now) {
  if (verdict == FLOWSIGN_ANNOUNCEMENT) return statistics_.count_announcement();
  statistics_.count_rejected(verdict, run.block(), now);
  if (verdict == FLOWSIGN_STALE) run.sender->clock_offset.note_stale(run.block().time, now);
}

std::unique_ptr<Session> Committer::new_session(const Run& run, flowsign_time now) {
  const BlockFields& block = run.block();
  return std::make_unique<Session>(Session{
      .id = block.session,
      .serial = ++counters_[FLOWSIGN_VERIFIER_SESSIONS],
      .chaining = run.packet.fields.chaining,
      .log_id = run.packet.log.id,
      .floor = run.sender->sessions.forgotten().floor(block.session),
      .clock = SessionClock(block.time, now),
      .tickets = Tickets(kernel_, block),
      .pieces = HeldIndex(&memory_),
      .early = HeldIndex(&memory_),
      .window = ReplayWindow(&memory_),
  });
}

void Committer::update_session(Session& session, const Run& run, const Received& last,
                               flowsign_time now) {
  const BlockFields& block = run.block();
  run.sender->heard_at = session.heard_at = now.monotonic_ns;
  session.latest_time = std::max(session.latest_time, block.time);
  const bool is_highest = last.sequence == session.window.highest();
  if (is_highest) {
    session.last_kind = last.leaf.kind;
    session.newest_serial_then = counters_[FLOWSIGN_VERIFIER_SESSIONS];
    statistics_.note_signed_time(block.time, now);
    run.sender->clock_offset.note_accepted(block.time, now);
  }
  if (last.proof.level == run.sender->full_level) {
    session.clock.follow(block.time, now);
    if (is_highest && !run.ticket_in_reach) session.tickets.jump_to(block);
    session.tickets.mark_verified(block.ticket);
    session.note_full_check(block);
  }
}

}  // namespace flowsign::core
