// What reading, signing and verifying a capture may hold in memory, however large the file is.
#pragma once

#include <cstddef>

#include "base/time.h"

namespace flowsign::core::limits {

// Linux cooked v2 with PPPoE and four tags or labels, or Ethernet with more.
inline constexpr size_t kMaxLinkHeader = 44;

// Fragmented datagrams awaiting the rest: 16 MiB at most. The oldest gives way.
inline constexpr size_t kMaxReassemblies = 256;
// As long as Linux waits. Later, the 16-bit IPv4 id may name another datagram.
inline constexpr Nanos kReassemblyTimeout = 30 * kSecond;

// Each has a signer or a verifier, with its caches. A large headend has some hundred channels.
inline constexpr size_t kMaxCaptureFlows = 1'024;
// Other destinations only have counters. There may be one for every DNS reply.
inline constexpr size_t kMaxCaptureDestinations = 65'536;
// What may wait behind the open block of a slow flow, to keep the order. Then that block closes.
inline constexpr size_t kMaxOrderingBytes = size_t{32} << 20;
// Gaps whose place is remembered, for each flow. All loss is counted.
inline constexpr size_t kMaxListedGaps = 256;

}  // namespace flowsign::core::limits
