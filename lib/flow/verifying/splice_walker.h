#pragma once

#include "flow/verifying/authenticator.h"
#include "flow/verifying/leaf_hasher.h"
#include "flow/verifying/screen.h"

namespace flowsign::core {

// Checks the newest of some spliced blocks and follows splices back from it. It only saves work:
// a datagram that it does not clear is checked in its turn, so no forgery can hide or condemn one.
class SpliceWalker {
 public:
  SpliceWalker(const Screen& screen, LeafHasher& leaf_hasher, Authenticator& authenticator,
               VerifierCounters& counters)
      : screen_(screen),
        leaf_hasher_(leaf_hasher),
        authenticator_(authenticator),
        counters_(counters) {}

  // `clearances` has one entry for each datagram.
  void clear(std::span<const flowsign_datagram> datagrams, std::span<Clearance> clearances,
             flowsign_time now);

 private:
  // One size of one tree.
  struct Version {
    const Sender* sender = nullptr;
    LogId log{};
    uint32_t tree = 0;
    uint32_t size = 0;

    auto operator<=>(const Version&) const = default;
  };
  struct Entry {
    Version version;
    uint32_t index;
  };
  struct ProvenRoot {
    Version version;
    Digest root{};
    Assurance assurance;
    bool by_splice = false;
  };

  static Version version_of(const Claim& claim, uint32_t size);
  void list_newest_first(std::span<const flowsign_datagram> datagrams, flowsign_time now);
  bool is_listed(const Version& version) const;
  Clearance visit(Claim& claim, Nanos now);
  void step_back(const Claim& claim, const SplicedRoots& roots, const Assurance& assurance,
                 bool by_splice);

  const Screen& screen_;
  LeafHasher& leaf_hasher_;
  Authenticator& authenticator_;
  VerifierCounters& counters_;
  std::vector<Entry> entries_;
  ProvenRoot current_;
  ProvenRoot spliced_to_;
};

}  // namespace flowsign::core
