#pragma once

#include "flow/verifying/authenticator.h"
#include "flow/verifying/delivery.h"
#include "flow/verifying/flow_health.h"
#include "flow/verifying/leaf_hasher.h"
#include "flow/verifying/screen.h"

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
  void judge_batch(std::span<const flowsign_datagram> datagrams,
                   std::span<const Clearance> clearances);
  Ruling judge_one(size_t index, const flowsign_datagram& datagram, const Clearance& clearance);
  std::span<const Claim> siblings_after(size_t index, size_t end, const Session& session) const;
  Ruling try_claim(const Claim& claim, const flowsign_datagram& datagram,
                   const Clearance& clearance);
  flowsign_verdict examine_repeat(const Claim& claim, flowsign_verdict verdict);
  template <typename Attempt>
  bool try_other_keys(const Claim& claim, const flowsign_datagram& datagram, Attempt&& attempt);
  Session& open_session(const Claim& claim);
  void accept(const Claim& claim, Session& session, const Assurance& assurance,
              const flowsign_datagram& datagram);
  void report(flowsign_verdict verdict, const flowsign_datagram& datagram,
              const flowsign_origin* origin) const;

  Parts parts_;
  flowsign_time now_{};
  std::array<Claim, LeafHasher::kBatch> claims_{};
  std::array<flowsign_verdict, LeafHasher::kBatch> screened_{};
};

}  // namespace flowsign::core
