#pragma once

#include "flow/verifying/authenticator.h"
#include "flow/verifying/delivery.h"
#include "flow/verifying/flow_health.h"
#include "flow/verifying/leaf_hasher.h"
#include "flow/verifying/screen.h"
#include "wire/sibling.h"

namespace flowsign::core {

// Gives each datagram its one verdict, in order. Only here is anything accepted.
class Judge {
 public:
  struct Parts {
    const flowsign_verifier_settings& settings;
    const HashKernel& kernel;
    Keyring& keyring;
    const Screen& screen;
    LeafHasher& leaf_hasher;
    Authenticator& authenticator;
    Delivery& delivery;
    FlowHealth& health;
    VerifierCounters& counters;
  };

  explicit Judge(const Parts& parts) : parts_(parts) {}

  // `clearances` is empty, or has one entry for each datagram.
  void judge(std::span<const flowsign_datagram> datagrams, std::span<const Clearance> clearances,
             flowsign_time now);
  bool raise(const flowsign_datagram& datagram, unsigned level);

 private:
  // A datagram, and the siblings that follow it. They repeat its block's bytes, so they pass the
  // tests of trust and age if it does, and only their numbers and branches are left to check.
  struct Run {
    Claim claim;
    flowsign_verdict screened;
    const Digest* leaf;  // null if it is not needed
    size_t first;        // its index in the batch
    size_t siblings;
  };

  void judge_batch(std::span<const flowsign_datagram> datagrams,
                   std::span<const Clearance> clearances);
  void read_run(Run& run, std::span<const flowsign_datagram> datagrams, const Clearance& clearance);
  Ruling judge_one(const Claim& claim, flowsign_verdict screened, const flowsign_datagram& datagram,
                   const Clearance& clearance);
  bool accept_siblings(const Run& run, const Ruling& ruling,
                       std::span<const flowsign_datagram> datagrams);
  Ruling try_claim(const Claim& claim, const flowsign_datagram& datagram,
                   const Clearance& clearance);
  flowsign_verdict examine_repeat(const Claim& claim, flowsign_verdict verdict);
  template <typename Attempt>
  bool try_other_keys(const Claim& claim, const flowsign_datagram& datagram, Attempt&& attempt);
  Session& open_session(const Claim& claim);
  static Verified vouch(const Claim& claim, const Session& session, const Assurance& assurance);
  void accept(Session& session, const Verified& leaf, bool clear_padding_bit,
              const flowsign_datagram& datagram);
  void report(flowsign_verdict verdict, const flowsign_datagram& datagram,
              const flowsign_origin* origin) const;

  Parts parts_;
  flowsign_time now_{};
  std::array<Run, LeafHasher::kBatch> runs_{};
  std::array<Digest, LeafHasher::kBatch> leaves_{};
  // By index in the batch.
  std::array<Sibling, LeafHasher::kBatch> siblings_{};
  std::array<Branch, LeafHasher::kBatch> branches_{};
};

}  // namespace flowsign::core
