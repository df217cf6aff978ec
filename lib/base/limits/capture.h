// What reading, signing and verifying a capture may hold in memory, however large the file is.
#pragma once

#include <cstddef>

#include "base/time.h"

namespace flowsign::core {

// Linux cooked v2 or Ethernet, with up to four VLAN tags.
inline constexpr size_t kMaxLinkHeader = 36;

// Fragmented datagrams awaiting the rest: 16 MiB at most. The oldest gives way.
inline constexpr size_t kMaxReassemblies = 256;
// As long as Linux waits. Later, the 16-bit IPv4 id may name another datagram.
inline constexpr Nanos kReassemblyTimeout = 30 * kSecond;

}  // namespace flowsign::core
