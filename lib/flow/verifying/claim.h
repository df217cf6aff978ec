#pragma once

#include "flow/verifying/keyring.h"

namespace flowsign::core {

using VerifierCounters = std::array<uint64_t, FLOWSIGN_VERIFIER_OUT_OF_ORDER + 1>;

// A datagram that parses and names a trusted key. It is not verified.
struct Claim {
  Packet packet;
  Sender* sender;
  Digest leaf;

  const BlockFields& block() const { return packet.fields.block; }
  bool spliced() const { return packet.fields.chaining == Chaining::kSpliced; }
};

// What the signature that was actually checked is worth.
struct Assurance {
  unsigned level = 0;
  KeyPeriod period;
};

// The result of public-key work that was done for one datagram ahead of its turn.
struct Clearance {
  enum class Kind : uint8_t { kNone, kFailed, kOwnSignature, kSplice };

  Kind kind = Kind::kNone;
  const Sender* sender = nullptr;
  Assurance assurance;
};

// A signature counts only for a block dated within its key period.
inline std::optional<Assurance> check_signature(const PublicKey& key, unsigned level,
                                                ByteView message, ByteView signature,
                                                Nanos block_time) {
  const std::optional<KeyPeriod> period = key.verify(message, signature, level);
  if (!period || !period->contains(block_time)) return std::nullopt;
  return Assurance{level, *period};
}

}  // namespace flowsign::core
