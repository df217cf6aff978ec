// Every bound of the queues and of proofs.
#pragma once

#include <flowsign/queue.h>

#include <cstddef>
#include <cstdint>

namespace flowsign::core::limits {

// Both queues. The counts are also the verify queue's defaults.
inline constexpr size_t kMaxQueuedSize = FLOWSIGN_MAX_QUEUED_SIZE;
inline constexpr size_t kMaxNonceSize = FLOWSIGN_MAX_NONCE_SIZE;
inline constexpr size_t kMaxTopics = FLOWSIGN_MAX_TOPICS;  // each costs a verifier log n hashes
inline constexpr size_t kQueuedMessages = 65'536;
inline constexpr size_t kQueuedBytes = 64 << 20;
inline constexpr uint32_t kDefaultQueueTreeSize = 100'000;
inline constexpr uint32_t kMaxQueueTreeSize = 1 << 24;  // 1 GiB of nodes
// Proved roots kept for messages that come late. Forgetting one costs a signature check.
inline constexpr size_t kRememberedRoots = 4'096;

// A proof is checked in memory.
inline constexpr size_t kMaxProofSize = 64 << 20;
// Datagrams and nodes held while a proof is extracted, with their bookkeeping.
inline constexpr size_t kMaxExtractionBytes = 256 << 20;
// Signatures of a recording that are remembered, so that each block is checked once.
inline constexpr size_t kRememberedHeads = 4'096;
// Nodes remembered while two recordings are compared: 128 MiB, or over a million datagrams.
inline constexpr size_t kComparedNodes = 2'000'000;
inline constexpr uint32_t kMaxLatestMessages = 1'000'000;

}  // namespace flowsign::core::limits
