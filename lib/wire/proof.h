// A proof file, which docs/proofs.md specifies. Everything here is a view, and unverified.
#pragma once

#include "base/result.h"
#include "wire/packet.h"

namespace flowsign::core {

// One datagram without its path and signature.
struct ProofRecord {
  uint32_t leaf;
  ByteView fixed;
  ByteView payload;

  FixedFields fields() const;
};

// What a block's signature covers besides its section's own fields, and the signature.
struct ProofSeal {
  ByteView block_fields;
  uint32_t splice;
  ByteView signature;

  Nanos time() const;
};

// Some leaves of one version of one tree.
struct ProofSection {
  Digest fingerprint;
  LogId log;
  uint32_t number;
  uint32_t size;
  // Leaf 0 is computed from the section before, which then needs no seal of its own.
  bool linked = false;
  std::optional<ProofSeal> seal;
  std::vector<ProofRecord> records;
  std::vector<Digest> nodes;  // the pruned tree's other stubs, left to right
};

struct Proof {
  std::string_view stream;
  // A proof of a fork names the node on which its two sections disagree.
  std::optional<LeafRange> fork;
  std::vector<ProofSection> sections;
};

inline constexpr std::string_view kProofMagic = "flowsign proof\n";

Bytes encode_proof(const Proof& proof);
// A proof that parses is well formed: what is left to check takes hashes and keys.
Result<Proof> parse_proof(ByteView file);

}  // namespace flowsign::core
