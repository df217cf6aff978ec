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
    return parts_.authenticator.raise(claim, wanted) == FLOWSIGN_ACCEPTED;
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

  size_t runs = 0;
  for (size_t i = 0; i < datagrams.size(); i += 1 + runs_[runs++].siblings) {
    runs_[runs].first = i;
    read_run(runs_[runs], datagrams, clearance(i));
  }
  parts_.leaf_hasher.finish(leaves_.data());

  for (Run& run : std::span(runs_).first(runs)) {
    Claim& claim = run.claim;
    if (run.leaf != nullptr) claim.leaf = *run.leaf;
    const Ruling ruling =
        judge_one(claim, run.screened, datagrams[run.first], clearance(run.first));
    if (run.siblings == 0 || accept_siblings(run, ruling, datagrams)) continue;
    // Each is now judged alone, so a forgery makes its neighbours cost twice at most.
    for (size_t i = run.first + 1; i <= run.first + run.siblings; ++i) {
      const ByteView datagram(datagrams[i].data, datagrams[i].size);
      const flowsign_verdict screened = parse_fixed_fields(datagram, claim.packet.fields)
                                            ? Screen::parse_as(datagram, *claim.sender, claim)
                                            : FLOWSIGN_MALFORMED;
      std::memcpy(claim.leaf.data(), branches_[i].node, sizeof(Digest));
      judge_one(claim, screened, datagrams[i], clearance(i));
    }
  }
}

// Screens a run, and queues its leaves for hashing.
void Judge::read_run(Run& run, std::span<const flowsign_datagram> datagrams,
                     const Clearance& clearance) {
  const Packet& packet = run.claim.packet;
  run.screened =
      parts_.screen.parse({datagrams[run.first].data, datagrams[run.first].size}, run.claim);
  run.leaf = nullptr;
  run.siblings = 0;
  const bool hashed_already =
      clearance.kind == Clearance::Kind::kSplice && clearance.sender == run.claim.sender;
  if (run.screened != FLOWSIGN_ACCEPTED || hashed_already) return;

  LeafHasher& hasher = parts_.leaf_hasher;
  run.leaf = &leaves_[hasher.add(packet)];
  const NodeSalt salt = packet.salt();
  SiblingReader reader(packet);
  size_t i = run.first + 1;
  for (Sibling sibling{}; i < datagrams.size(); ++i) {
    if (!reader.next({datagrams[i].data, datagrams[i].size}, sibling)) break;
    const auto [kind, position, payload] = sibling;
    const size_t leaf = hasher.add_to_tree(salt, {.kind = kind, .position = position}, payload);
    siblings_[i] = {kind, position, payload};
    branches_[i] = {position, leaves_[leaf].data(), payload.data() + payload.size()};
  }
  run.siblings = i - run.first - 1;
}

// Returns the ruling on the claim as it was screened, even if another key then takes it.
Ruling Judge::judge_one(const Claim& claim, flowsign_verdict screened,
                        const flowsign_datagram& datagram, const Clearance& clearance) {
  const Ruling ruling =
      screened == FLOWSIGN_ACCEPTED ? try_claim(claim, datagram, clearance) : Ruling{screened};
  const auto accepted = [&](const Claim& other) {
    return try_claim(other, datagram, clearance).verdict == FLOWSIGN_ACCEPTED;
  };
  if (ruling.verdict != FLOWSIGN_ACCEPTED && !try_other_keys(claim, datagram, accepted)) {
    parts_.health.rejected(ruling.verdict, claim.packet.fields, now_);
    report(ruling.verdict, datagram, nullptr);
  }
  return ruling;
}

// The fast path. It accepts all of a run's siblings, or changes nothing.
bool Judge::accept_siblings(const Run& run, const Ruling& ruling,
                            std::span<const flowsign_datagram> datagrams) {
  if (ruling.block == nullptr) return false;
  const Claim& claim = run.claim;
  const FixedFields& fields = claim.packet.fields;
  Session& session = *claim.sender->sessions.find(fields.block.session);
  const uint32_t position_to_sequence = fields.sequence() - fields.leaf.position;
  const auto branches = std::span(branches_).subspan(run.first + 1, run.siblings);
  if (position_to_sequence + branches.front().position <= session.window.highest() ||
      !parts_.authenticator.authenticate_siblings(claim, branches, *ruling.block)) {
    return false;
  }
  // The bookkeeping comes first: between callbacks, none of it could stay in registers.
  const uint64_t missing = session.window.missing();
  for (const Branch& branch : branches)
    session.window.accept(position_to_sequence + branch.position);
  parts_.counters[FLOWSIGN_VERIFIER_LOST] += session.window.missing() - missing;
  parts_.health.accepted(run.siblings, siblings_[run.first + run.siblings].kind, fields.block.time,
                         true, now_.monotonic_ns);

  Verified leaf = vouch(claim, session, ruling.assurance);
  for (size_t i = run.first + 1; i <= run.first + run.siblings; ++i) {
    leaf.origin.sequence = position_to_sequence + siblings_[i].position;
    leaf.place = place_of(session.serial, leaf.origin.sequence);
    leaf.kind = siblings_[i].kind;
    leaf.tag = datagrams[i].tag;
    leaf.payload = siblings_[i].payload;
    report(FLOWSIGN_ACCEPTED, datagrams[i], &leaf.origin);
    parts_.delivery.take(leaf, false, now_.monotonic_ns);
  }
  return true;
}

Ruling Judge::try_claim(const Claim& claim, const flowsign_datagram& datagram,
                        const Clearance& clearance) {
  if (claim.block().time >= parts_.settings.compromised_at_ns) return {FLOWSIGN_KEY_NOT_ALLOWED};
  Session* session = claim.sender->sessions.find(claim.block().session);
  const flowsign_verdict novelty = parts_.screen.test_novelty(claim, session, now_);
  if (novelty != FLOWSIGN_ACCEPTED) {
    return {clearance.kind == Clearance::Kind::kSplice ? novelty : examine_repeat(claim, novelty)};
  }

  const Ruling ruling =
      parts_.authenticator.authenticate(claim, session, clearance, now_.monotonic_ns);
  if (ruling.verdict != FLOWSIGN_ACCEPTED) return ruling;
  if (session == nullptr) session = &open_session(claim);
  if (!ruling.from_cache) {
    session->latest_time = std::max(session->latest_time, claim.block().time);
    session->clock.follow(claim.block().time, now_);
    session->tickets.confirm(claim.block(),
                             ruling.block != nullptr && ruling.block->fully_checked());
  }
  Verified leaf = vouch(claim, *session, ruling.assurance);
  leaf.tag = datagram.tag;
  const LeafWord& word = claim.packet.fields.leaf;
  accept(*session, leaf, word.rtp && !word.was_padded, datagram);
  return ruling;
}

// Tells an altered copy from a true one. A live flow spends only hashes on that.
flowsign_verdict Judge::examine_repeat(const Claim& claim, flowsign_verdict verdict) {
  if (parts_.settings.stored != 0) {
    const flowsign_verdict alone = parts_.authenticator.raise(claim, claim.sender->level);
    return alone == FLOWSIGN_ACCEPTED ? verdict : alone;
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

Verified Judge::vouch(const Claim& claim, const Session& session, const Assurance& assurance) {
  const FixedFields& fields = claim.packet.fields;
  const Sender& sender = *claim.sender;
  return {
      .place = place_of(session.serial, fields.sequence()),
      .leaves = 1,
      .kind = fields.leaf.kind,
      .origin = {sender.fingerprint.data(), fields.block.time, assurance.period.end, session.id,
                 fields.sequence(), assurance.level, sender.strengths[assurance.level]},
      .payload = claim.packet.payload,
  };
}

void Judge::accept(Session& session, const Verified& leaf, bool clear_padding_bit,
                   const flowsign_datagram& datagram) {
  const uint32_t sequence = leaf.origin.sequence;
  const uint64_t missing = session.window.missing();
  session.window.accept(sequence);
  parts_.counters[FLOWSIGN_VERIFIER_LOST] += session.window.missing() - missing;
  if (leaf.kind == LeafKind::kHeartbeat) ++parts_.counters[FLOWSIGN_VERIFIER_HEARTBEATS];
  parts_.health.accepted(1, leaf.kind, leaf.origin.signed_ns, sequence == session.window.highest(),
                         now_.monotonic_ns);
  report(FLOWSIGN_ACCEPTED, datagram, &leaf.origin);
  parts_.delivery.take(leaf, clear_padding_bit, now_.monotonic_ns);
}

void Judge::report(flowsign_verdict verdict, const flowsign_datagram& datagram,
                   const flowsign_origin* origin) const {
  if (parts_.settings.report == nullptr) return;
  const flowsign_report details{verdict, datagram, origin};
  parts_.settings.report(parts_.settings.user, &details);
}

}  // namespace flowsign::core
