#include "flow/verifying/prove.h"

#include <utility>

#include "flow/chaining/layout.h"
#include "trust/signature.h"

namespace flowsign::core {
namespace {

// Equal shared bytes also mean the same chaining, since a log head changes their length.
bool belongs_to(CachedBlock& block, const Run& run, const Received& datagram, NodeHasher& hasher) {
  if (!same_bytes(run.packet.shared, block.shared)) return false;
  if (run.spliced())
    return same_bytes(run.history_root, ByteView(block.message).last<sizeof(Digest)>());
  const Branch branch = datagram.branch();
  return block.nodes.extend(run.packet.salt(), {&branch, 1}, hasher);
}

}  // namespace

Prover::Prover(const flowsign_verifier_settings& settings, const FlowTuning& tuning)
    : stream_(settings.stream),
      stored_(settings.stored != 0),
      uses_splices_(settings.direct == 0 && !stored_),
      compromised_at_(settings.compromised_at_ns),
      hold_(settings.hold_ns),
      submit_(settings.submit),
      user_(settings.user),
      node_hasher_(*tuning.kernel, counters_[FLOWSIGN_VERIFIER_NODES_HASHED]),
      random_(tuning.seed),
      open_budget_(settings.budget != nullptr ? settings.budget->open : nullptr),
      second_budget_(settings.budget != nullptr ? settings.budget->second : nullptr) {}

size_t Prover::prove(std::span<Run> runs, Nanos now, Urgency urgency) {
  now_ = now;
  const bool jobs_under_way = proved_ < started_;
  const std::span<Run> arrived = runs.subspan(std::exchange(started_, runs.size()));
  for (Run& run : arrived) follow_ticket(run);
  if (uses_splices_ && arrived.size() > 1) prove_by_splices(arrived);

  if (urgency == Urgency::kNow) {
    help_jobs(runs);
  } else if (jobs_under_way || are_threads_worthwhile(arrived)) {
    submit_jobs(arrived);
  }

  for (; proved_ < runs.size(); ++proved_) {
    Run& run = runs[proved_];
    if (head_has_advanced_ && !run.ticket_in_reach && !run.has_free_check) follow_ticket(run);
    if (waits_for_job(runs.subspan(proved_))) {
      if (urgency == Urgency::kMayWait) break;
      run.job.reset();
    }
    prove_run(run);
    if (!run.ticket_in_reach) advance_tickets(run);
  }
  if (proved_ == runs.size()) head_has_advanced_ = false;

  const size_t ready = count_ready(runs.first(proved_), urgency);
  started_ -= ready;
  proved_ -= ready;
  return ready;
}

void Prover::prove_alone(Run& run, Nanos now) {
  now_ = now;
  follow_ticket(run);
  prove_run(run);
}

bool Prover::raise(Run& run, unsigned level) {
  Received& datagram = run.datagrams.front();
  if (CachedBlock* block = prove_from_cache(run, datagram)) return cache_.raise(*block, level);
  const PublicKey& key = *run.sender->key;
  draft_block(run, datagram, level, draft_);
  return signature_verdict(key.verify(draft_.message, draft_.signature(key), level),
                           run.block().time, compromised_at_) == FLOWSIGN_ACCEPTED;
}

// ---- From the cache ----

void Prover::prove_run(Run& run) {
  run.held = false;
  CachedBlock* block = run.job ? take_job_result(run) : nullptr;
  bool tried_together = run.datagrams.size() == 1;
  for (Received& datagram : run.datagrams) {
    // If one of them is forged they are proved one by one, so each is hashed twice at most.
    if (block != nullptr && !std::exchange(tried_together, true) && prove_together(run, *block)) {
      return;
    }
    if (!datagram.needs_proof()) continue;
    block = prove_from_cache(run, datagram);
    if (block != nullptr) continue;
    if (stored_) {
      block = check(run, datagram, nullptr);
    } else if (datagram.contradicts_cache) {
      datagram.proof.verdict = FLOWSIGN_FORGED;
    } else if (datagram.is_new()) {
      block = check_within_budget(run, datagram);
    }
  }
}

// The hot path: the rest of a run climbs its block's tree side by side. It proves all or none.
bool Prover::prove_together(Run& run, CachedBlock& block) {
  std::array<Branch, Run::kMaxSize> branches;
  size_t count = 0;
  for (const Received& datagram : run.datagrams) {
    if (datagram.needs_proof()) branches[count++] = datagram.branch();
  }
  if (!block.nodes.extend(run.packet.salt(), {branches.data(), count}, node_hasher_)) return false;
  for (Received& datagram : run.datagrams) {
    if (datagram.needs_proof()) datagram.proof = block.proof;
  }
  return true;
}

CachedBlock* Prover::prove_from_cache(const Run& run, Received& datagram) {
  // Below full level, a block has twins whose signatures differ only in the levels left unread.
  const bool has_no_twins = run.sender->level == run.sender->full_level;
  bool contradicts = false;
  CachedBlock* found = cache_.find(run, [&](CachedBlock& block) {
    contradicts = has_no_twins;
    return belongs_to(block, run, datagram, node_hasher_);
  });
  datagram.contradicts_cache = found == nullptr && contradicts;
  if (found != nullptr) datagram.proof = found->proof;
  return found;
}

// A run that was refused gets another look, since a later datagram may have verified its block.
size_t Prover::count_ready(std::span<Run> runs, Urgency urgency) {
  held_until_ = kNever;
  for (size_t i = 0; i < runs.size(); ++i) {
    Run& run = runs[i];
    if (run.held) prove_run(run);
    if (run.held && urgency == Urgency::kMayWait && now_ < run.arrived_at + hold_) {
      held_until_ = run.arrived_at + hold_;
      return i;
    }
  }
  return runs.size();
}

// ---- By a signature ----

void Prover::follow_ticket(Run& run) const {
  Session* session = run.first_to_check() != nullptr ? run.session() : nullptr;
  if (session == nullptr) return;
  const Tickets::Standing standing = session->tickets.follow(run.block());
  run.ticket_in_reach = standing.in_reach;
  run.has_free_check = standing.has_free_check;
}

// `commit` would move the head to a new chain too late for the runs behind this one.
void Prover::advance_tickets(Run& run) {
  const auto passed_in_full = [&run](const Received& datagram) {
    return datagram.is_new() && datagram.proof.verdict == FLOWSIGN_ACCEPTED &&
           datagram.proof.level == run.sender->full_level;
  };
  Session* session = std::ranges::any_of(run.datagrams, passed_in_full) ? run.session() : nullptr;
  if (session == nullptr || run.block().first_sequence <= session->window.highest()) return;
  if (!session->tickets.advance_to(run.block())) return;
  session->tickets.mark_verified(run.block().ticket);
  run.ticket_in_reach = head_has_advanced_ = true;
}

CachedBlock* Prover::check_within_budget(Run& run, Received& datagram) {
  const Tickets::State* ticket = ticket_of(run);
  const bool block_is_due = ticket != nullptr && !ticket->verified;
  if (run.has_free_check || run.fills_gap() ||
      (block_is_due && ticket->failures < limits::kFailuresPerTicket)) {
    return check(run, datagram, nullptr);
  }
  Budget& budget = block_is_due ? second_budget_ : open_budget_;
  if (budget.admits(now_, random_)) return check(run, datagram, &budget);
  run.held = block_is_due;
  return nullptr;
}

CachedBlock* Prover::check(Run& run, Received& datagram, Budget* budget) {
  const PublicKey& key = *run.sender->key;
  const unsigned level = level_for(run);
  // Anyone can make twins of a block that pass a low level, so they cost what forgeries do.
  const bool is_twin = cache_.contains(run);
  draft_block(run, datagram, level, draft_);
  CachedBlock* block =
      conclude(run, datagram, draft_, key.verify(draft_.message, draft_.signature(key), level));
  if (budget != nullptr && (block == nullptr || is_twin)) {
    const Nanos cost = key.nominal_check_time();
    budget->charge(cost);
    if (budget == &open_budget_) run.charged += cost;
  }
  return block;
}

// Works out the root that the datagram's path leads to, and the message that must be signed.
void Prover::draft_block(const Run& run, const Received& datagram, unsigned level,
                         CachedBlock& draft) {
  ++counters_[FLOWSIGN_VERIFIER_SIGNATURES_CHECKED];
  if (run.spliced()) draft.nodes.clear();
  const ByteView root =
      run.spliced()
          ? ByteView(run.history_root)
          : ByteView(draft.nodes.start(run.packet.salt(), datagram.branch(), node_hasher_));
  write_block_message(draft.message, run.sender->fingerprint, stream_, summarize(run.packet, root));
  draft.shared.assign(run.packet.shared.begin(), run.packet.shared.end());
  draft.proof = {.level = level};
}

// Only a block that passes is cached: one from a stolen key period could contradict a genuine one.
CachedBlock* Prover::conclude(Run& run, Received& datagram, CachedBlock& draft,
                              const std::optional<KeyPeriod>& result) {
  draft.proof.verdict = signature_verdict(result, run.block().time, compromised_at_);
  draft.proof.period = result.value_or(KeyPeriod{});
  datagram.proof = draft.proof;
  run.has_free_check = false;
  const bool passed = draft.proof.verdict == FLOWSIGN_ACCEPTED && !datagram.contradicts_cache;
  if (Tickets::State* ticket = ticket_of(run)) {
    if (!passed || cache_.contains(run)) ++ticket->failures;
    if (passed && draft.proof.level == run.sender->full_level) ticket->verified = true;
  }
  return passed ? &cache_.add(run, draft) : nullptr;
}

// A forgery can pass a low eFFS level. Such a block must not be able to open a session, or to move
// its window, clock or tickets away from the genuine flow.
unsigned Prover::level_for(const Run& run) {
  const Sender& sender = *run.sender;
  if (sender.level == sender.full_level || !run.ticket_in_reach) return sender.full_level;
  const Session* session = run.session();
  return session != nullptr && session->is_near_full_check(run.block()) ? sender.level
                                                                        : sender.full_level;
}

Tickets::State* Prover::ticket_of(const Run& run) {
  Session* session = run.ticket_in_reach ? run.session() : nullptr;
  return session != nullptr ? session->tickets.find(run.block().ticket) : nullptr;
}

}  // namespace flowsign::core
