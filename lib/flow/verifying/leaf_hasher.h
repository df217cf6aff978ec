#pragma once

#include "flow/verifying/claim.h"
#include "wire/signed_bytes.h"

namespace flowsign::core {

// Hashes the leaves of several claims together, which is what keeps the hash lanes full.
class LeafHasher {
 public:
  static constexpr size_t kBatch = NodeHasher::kBatch;

  LeafHasher(const HashKernel& kernel, std::string_view stream, VerifierCounters& counters)
      : kernel_(kernel), stream_(stream), counters_(counters) {}

  // At most kBatch between calls of finish(), which sets each claim's leaf.
  void add(Claim& claim) {
    const Packet& packet = claim.packet;
    if (claim.spliced()) {
      record_heads_[size_].assign(stream_, packet.fixed);
      inputs_[size_] = {record_heads_[size_].view(), packet.payload};
    } else {
      write_leaf_head(node_heads_[size_], packet.salt(), packet.fields.leaf.encode());
      inputs_[size_] = {node_heads_[size_], packet.payload};
    }
    claims_[size_++] = &claim;
  }

  void finish() {
    kernel_.hash_many({inputs_.data(), size_}, digests_.data());
    for (size_t i = 0; i < size_; ++i) claims_[i]->leaf = digests_[i];
    counters_[FLOWSIGN_VERIFIER_NODES_HASHED] += size_;
    size_ = 0;
  }

  void hash(Claim& claim) {
    add(claim);
    finish();
  }

 private:
  const HashKernel& kernel_;
  std::string_view stream_;
  VerifierCounters& counters_;
  size_t size_ = 0;
  std::array<Claim*, kBatch> claims_{};
  std::array<HashInput, kBatch> inputs_;
  std::array<NodeHead, kBatch> node_heads_{};
  std::array<Digest, kBatch> digests_{};
  std::array<RecordHead, kBatch> record_heads_{};
};

}  // namespace flowsign::core
