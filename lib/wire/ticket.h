#pragma once

#include "base/reader.h"
#include "wire/packet.h"

namespace flowsign::core {

// The ticket of the block before the one that carries `ticket`.
inline Ticket previous_ticket(const HashKernel& kernel, uint32_t session, Ticket ticket) {
  constexpr std::string_view kLabel = "flowsign/1/ticket";
  PaddedBlock block(1 + kLabel.size() + sizeof session + sizeof ticket);
  Writer(block.bytes).short_text(kLabel).u32(session).u64(ticket);
  Digest digest;
  kernel.hash_blocks({&block, 1}, &digest);
  return Reader(digest).u64();
}

// The salt of a chain's last block commits to the next chain. It is this part of the ticket that
// would come before that chain's first.
inline uint32_t commitment_in(Ticket before_first) {
  return static_cast<uint32_t>(before_first >> 32);
}

}  // namespace flowsign::core
