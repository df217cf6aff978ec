#include "flow/verifying/parallel_checks.h"

#include <utility>

namespace flowsign::core {
namespace {

// Waking a thread takes some tens of microseconds, so it gets several checks at a time.
constexpr size_t kChecksPerJob = 8;
constexpr Nanos kSlowCheck = 20 * kMicrosecond;

bool is_slow_tree_block(const Claim& claim) {
  return !claim.spliced() && claim.sender->key->nominal_check_time() >= kSlowCheck;
}

}  // namespace

class ParallelChecks::Job final : public flowsign_job {
 public:
  struct Check {
    uint64_t number;
    const Sender* sender;  // only a name: the worker must not follow it
    PublicKeyRef key;
    unsigned level;
    Nanos block_time;
    Bytes message;
    Bytes signature;
    Clearance result;
  };

  std::span<Check> checks() { return {slots.data(), size}; }

  void work() noexcept override {
    for (Check& check : checks()) {
      try {
        const std::optional<Assurance> assurance = check_signature(
            *check.key, check.level, check.message, check.signature, check.block_time);
        using Kind = Clearance::Kind;
        check.result = {assurance ? Kind::kOwnSignature : Kind::kFailed, check.sender,
                        assurance.value_or(Assurance{})};
      } catch (const std::exception&) {
        check.result = {};
      }
    }
  }

  std::array<Check, kChecksPerJob> slots{};
  size_t size = 0;
};

ParallelChecks::ParallelChecks(const flowsign_verifier_settings& settings, const Screen& screen,
                               LeafHasher& leaf_hasher, Authenticator& authenticator,
                               VerifierCounters& counters)
    : settings_(settings),
      screen_(screen),
      leaf_hasher_(leaf_hasher),
      authenticator_(authenticator),
      counters_(counters) {}

bool ParallelChecks::worthwhile(std::span<const flowsign_datagram> datagrams, Nanos now) {
  constexpr size_t kEnough = kChecksPerJob + 1;
  if (settings_.submit == nullptr || datagrams.size() < kEnough) return false;
  if (authenticator_.under_flood(now)) return false;
  size_t blocks = 0;
  Ticket previous = 0;
  Claim claim;
  for (const flowsign_datagram& datagram : datagrams) {
    if (screen_.parse({datagram.data, datagram.size}, claim) != FLOWSIGN_ACCEPTED) continue;
    if (!is_slow_tree_block(claim)) return false;
    if (std::exchange(previous, claim.block().ticket) != claim.block().ticket) ++blocks;
    if (blocks == kEnough) return true;
  }
  return false;
}

void ParallelChecks::consider(const flowsign_datagram& datagram, uint64_t number,
                              flowsign_time now) {
  if (settings_.submit == nullptr || authenticator_.under_flood(now.monotonic_ns)) return;
  Claim claim;
  if (!screen_.worth_checking({datagram.data, datagram.size}, claim, now)) return;
  const Ticket ticket = claim.block().ticket;
  if (std::exchange(last_ticket_, ticket) == ticket || !is_slow_tree_block(claim)) return;
  Session* session = claim.sender->sessions.find(claim.block().session);
  if (session == nullptr || !session->tickets.reserve(ticket)) return;

  leaf_hasher_.hash(claim);
  if (!filling_) filling_ = empty_job();
  Job::Check& check = filling_->slots[filling_->size];
  check.number = number;
  check.sender = claim.sender;
  check.key = claim.sender->key;
  check.level = claim.sender->level;
  check.block_time = claim.block().time;
  check.message = authenticator_.signed_message(claim);
  check.signature.assign(claim.packet.signature.begin(), claim.packet.signature.end());
  if (++filling_->size == kChecksPerJob) submit();
}

void ParallelChecks::submit() {
  if (!filling_ || filling_->size == 0) return;
  counters_[FLOWSIGN_VERIFIER_SIGNATURES_CHECKED] += filling_->size;
  running_.push_back(std::move(filling_));
  settings_.submit(settings_.user, running_.back()->lend());
}

uint64_t ParallelChecks::collect(Backlog& backlog) {
  while (!running_.empty() && running_.front()->done()) {
    for (const Job::Check& check : running_.front()->checks()) {
      backlog.clearances()[check.number - backlog.first_number()] = check.result;
    }
    if (spare_.size() < limits::kSpareJobs) spare_.push_back(running_.front());
    running_.erase(running_.begin());
  }
  return running_.empty() ? backlog.end_number() : running_.front()->slots[0].number;
}

void ParallelChecks::hurry() {
  // Threads take jobs from the front, so the back is where help is of use.
  for (auto job = running_.rbegin(); job != running_.rend(); ++job) {
    if ((*job)->run_once()) return;
  }
  if (!running_.empty() && !running_.front()->done()) running_.erase(running_.begin());
}

void ParallelChecks::abandon_all() {
  filling_.reset();
  running_.clear();
}

std::shared_ptr<ParallelChecks::Job> ParallelChecks::empty_job() {
  if (spare_.empty() || !spare_.front()->reusable()) return std::make_shared<Job>();
  std::shared_ptr<Job> job = std::move(spare_.front());
  spare_.erase(spare_.begin());
  job->size = 0;
  return job;
}

}  // namespace flowsign::core
