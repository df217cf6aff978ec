#pragma once

#include "flow/tuning.h"
#include "flow/verifying/block_cache.h"
#include "flow/verifying/check_budget.h"

namespace flowsign::core {

struct Ruling {
  flowsign_verdict verdict;
  Assurance assurance;
  CachedBlock* block = nullptr;  // unless rejected, or proved by a splice
  bool from_cache = false;
};

// Decides whether a claim is authentic: from the cache if it can, and otherwise by a signature
// check, if the ticket or a budget grants one. Claims come with their leaf hashed.
class Authenticator {
 public:
  Authenticator(const flowsign_verifier_settings& settings, const FlowTuning& tuning,
                VerifierCounters& counters);

  // Nothing if the cache has no opinion.
  std::optional<Ruling> consult_cache(const Claim& claim);
  Ruling authenticate(const Claim& claim, Session* session, const Clearance& clearance, Nanos now);
  // For the siblings of a claim that `block` has just proved: all of them, or none.
  bool authenticate_siblings(const Claim& first, std::span<const Branch> siblings,
                             CachedBlock& block);

  // Leaves the cache as it is, but for the level of a block that is there.
  flowsign_verdict raise(const Claim& claim, unsigned level);

  // For checks ahead of their turn, which have no ticket to show and draw on the open budget.
  Clearance check_early(const Claim& claim, Nanos now);
  bool under_flood(Nanos now) { return !open_budget_.plentiful(now); }
  // Valid until the next call.
  const Bytes& signed_message(const Claim& claim);

  BlockCache& cache() { return cache_; }

 private:
  bool matches(const Claim& claim, CachedBlock& block);
  std::optional<Assurance> check(const Claim& claim, unsigned level);
  Ruling check_within_budget(const Claim& claim, Session* session, Nanos now);
  flowsign_verdict verdict_on(const std::optional<Assurance>& assurance) const;
  Ruling keep(const Claim& claim, const std::optional<Assurance>& assurance);

  std::string_view stream_;
  bool budgeted_;
  Nanos compromised_at_;
  VerifierCounters& counters_;
  NodeHasher node_hasher_;
  BlockCache cache_;
  Random random_;
  CheckBudget open_budget_;
  CheckBudget second_budget_;
};

}  // namespace flowsign::core
