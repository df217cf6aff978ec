#include "flow/verifying/judge.h"

namespace flowsign::core {

// Two trusted keys may share a hint.
template <typename Attempt>
bool Judge::try_other_keys(const Claim& claim, const flowsign_datagram& datagram,
                           Attempt&& attempt) {
  if (claim.sender == nullptr) return false;
  for (const auto& sender : parts_.keyring.with_hint(claim.block().key_hint)) {
    if (sender.get() == claim.sender) continue;
    Claim other = claim;
    if (Screen::parse_as({datagram.data, datagram.size}, *sender, other) != FLOWSIGN_ACCEPTED) {
      continue;
    }
    parts_.leaf_hasher.hash(other);
    if (attempt(other)) return true;
  }
  return false;
}

void Judge::judge(std::span<const flowsign_datagram> datagrams,
                  std::span<const Clearance> clearances, flowsign_time now) {
  now_ = now;
  for (size_t first = 0; first < datagrams.size(); first += LeafHasher::kBatch) {
    const size_t count = std::min(LeafHasher::kBatch, datagrams.size() - first);
    judge_batch(datagrams.subspan(first, count),
                clearances.empty() ? clearances : clearances.subspan(first, count));
  }
}

bool Judge::raise(const flowsign_datagram& datagram, unsigned level) {
  const auto passes = [this, level](const Claim& claim) {
    const unsigned full = claim.sender->full_level();
    const unsigned wanted = level == 0 ? full : std::clamp(level, claim.sender->level, full);
    return parts_.authenticator.raise(claim, wanted);
  };
  Claim claim{};
  if (parts_.screen.parse({datagram.data, datagram.size}, claim) == FLOWSIGN_ACCEPTED) {
    parts_.leaf_hasher.hash(claim);
    if (passes(claim)) return true;
  }
  return try_other_keys(claim, datagram, passes);
}

void Judge::judge_batch(std::span<const flowsign_datagram> datagrams,
                        std::span<const Clearance> clearances) {
  static constexpr Clearance kNoClearance;
  const auto clearance = [&](size_t i) -> const Clearance& {
    return clearances.empty() ? kNoClearance : clearances[i];
  };

  for (size_t i = 0; i < datagrams.size(); ++i) {
    screened_[i] = parts_.screen.parse({datagrams[i].data, datagrams[i].size}, claims_[i]);
    const bool hashed_already =
        clearance(i).kind == Clearance::Kind::kSplice && clearance(i).sender == claims_[i].sender;
    if (screened_[i] == FLOWSIGN_ACCEPTED && !hashed_already) parts_.leaf_hasher.add(claims_[i]);
  }
  parts_.leaf_hasher.finish();

  // Once a run of siblings has failed, each is judged alone, so a forgery costs twice at most.
  size_t alone_until = 0;
  for (size_t i = 0; i < datagrams.size(); ++i) {
    const Ruling ruling = judge_one(i, datagrams[i], clearance(i));
    if (ruling.block == nullptr || i < alone_until) continue;
    Session& session = *claims_[i].sender->sessions.find(claims_[i].block().session);
    const auto siblings = siblings_after(i, datagrams.size(), session);
    if (siblings.empty()) continue;
    if (!parts_.authenticator.authenticate_siblings(siblings, *ruling.block)) {
      alone_until = i + siblings.size();
      continue;
    }
    for (const Claim& sibling : siblings)
      accept(sibling, session, ruling.assurance, datagrams[++i]);
  }
}

// Returns the ruling on the claim as it was screened, even if another key then takes it.
Ruling Judge::judge_one(size_t index, const flowsign_datagram& datagram,
                        const Clearance& clearance) {
  const Claim& claim = claims_[index];
  const Ruling ruling = screened_[index] == FLOWSIGN_ACCEPTED
                            ? try_claim(claim, datagram, clearance)
                            : Ruling{screened_[index]};
  const auto accepted = [&](const Claim& other) {
    return try_claim(other, datagram, clearance).verdict == FLOWSIGN_ACCEPTED;
  };
  if (ruling.verdict != FLOWSIGN_ACCEPTED && !try_other_keys(claim, datagram, accepted)) {
    parts_.health.rejected(ruling.verdict, claim.packet.fields, now_);
    report(ruling.verdict, datagram, nullptr);
  }
  return ruling;
}

// The fast path: claims that follow an accepted one, repeat its block's bytes and so have passed
// the tests of trust and age, and bring ever higher numbers. Only their branches are left to check.
std::span<const Claim> Judge::siblings_after(size_t index, size_t end,
                                             const Session& session) const {
  const Claim& accepted = claims_[index];
  if (accepted.spliced()) return {};
  uint32_t highest = session.window.highest();
  size_t next = index + 1;
  for (; next < end && screened_[next] == FLOWSIGN_ACCEPTED; ++next) {
    const Claim& claim = claims_[next];
    const uint32_t sequence = claim.packet.fields.sequence();
    if (sequence <= highest || claim.sender != accepted.sender ||
        !same_bytes(claim.packet.shared, accepted.packet.shared)) {
      break;
    }
    highest = sequence;
  }
  return std::span(claims_).subspan(index + 1, next - index - 1);
}

Ruling Judge::try_claim(const Claim& claim, const flowsign_datagram& datagram,
                        const Clearance& clearance) {
  const Nanos compromised_at = parts_.settings.compromised_at_ns;
  if (claim.block().time >= compromised_at) return {FLOWSIGN_KEY_NOT_ALLOWED};
  Session* session = claim.sender->sessions.find(claim.block().session);
  const flowsign_verdict novelty = parts_.screen.test_novelty(claim, session, now_);
  if (novelty != FLOWSIGN_ACCEPTED) {
    return {clearance.kind == Clearance::Kind::kSplice ? novelty : examine_repeat(claim, novelty)};
  }

  const Ruling ruling =
      parts_.authenticator.authenticate(claim, session, clearance, now_.monotonic_ns);
  if (ruling.verdict != FLOWSIGN_ACCEPTED) return ruling;
  if (ruling.assurance.period.end > compromised_at) return {FLOWSIGN_KEY_NOT_ALLOWED};
  if (session == nullptr) session = &open_session(claim);
  if (!ruling.from_cache) {
    session->latest_time = std::max(session->latest_time, claim.block().time);
    session->clock.follow(claim.block().time, now_);
    session->tickets.confirm(claim.block(),
                             ruling.block != nullptr && ruling.block->fully_checked());
  }
  accept(claim, *session, ruling.assurance, datagram);
  return ruling;
}

// Tells an altered copy from a true one. A live flow spends only hashes on that.
flowsign_verdict Judge::examine_repeat(const Claim& claim, flowsign_verdict verdict) {
  if (parts_.settings.stored != 0) {
    return parts_.authenticator.raise(claim, claim.sender->level) ? verdict : FLOWSIGN_FORGED;
  }
  if (verdict != FLOWSIGN_REPLAYED) return verdict;
  const std::optional<Ruling> cached = parts_.authenticator.consult_cache(claim);
  return cached && cached->verdict == FLOWSIGN_FORGED ? FLOWSIGN_FORGED : verdict;
}

Session& Judge::open_session(const Claim& claim) {
  SessionTable& sessions = claim.sender->sessions;
  if (sessions.full()) ++parts_.counters[FLOWSIGN_VERIFIER_SESSIONS_EVICTED];
  const auto serial = static_cast<uint32_t>(++parts_.counters[FLOWSIGN_VERIFIER_SESSIONS]);
  return sessions.open(parts_.kernel, claim.block(), serial, now_);
}

void Judge::accept(const Claim& claim, Session& session, const Assurance& assurance,
                   const flowsign_datagram& datagram) {
  const FixedFields& fields = claim.packet.fields;
  const Sender& sender = *claim.sender;
  const uint32_t sequence = fields.sequence();
  const unsigned level = assurance.level;

  uint64_t& lost = parts_.counters[FLOWSIGN_VERIFIER_LOST];
  lost -= session.window.missing();
  session.window.accept(sequence);
  lost += session.window.missing();
  if (fields.leaf.kind == LeafKind::kHeartbeat) ++parts_.counters[FLOWSIGN_VERIFIER_HEARTBEATS];
  parts_.health.accepted(fields.leaf.kind, sequence == session.window.highest(), now_.monotonic_ns);

  const Verified leaf{
      .place = place_of(session.serial, sequence),
      .leaves = 1,
      .kind = fields.leaf.kind,
      .tag = datagram.tag,
      .origin = {sender.fingerprint.data(), fields.block.time, assurance.period.end, session.id,
                 sequence, level, sender.strengths[level]},
      .payload = claim.packet.payload,
  };
  report(FLOWSIGN_ACCEPTED, datagram, &leaf.origin);
  parts_.delivery.take(claim.packet, leaf, now_.monotonic_ns);
}

void Judge::report(flowsign_verdict verdict, const flowsign_datagram& datagram,
                   const flowsign_origin* origin) const {
  if (parts_.settings.report == nullptr) return;
  const flowsign_report details{verdict, datagram, origin};
  parts_.settings.report(parts_.settings.user, &details);
}

}  // namespace flowsign::core
