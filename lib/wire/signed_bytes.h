// What a flow signs and hashes beyond the bytes that it carries.
#pragma once

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

inline constexpr std::string_view kBlockLabel = "flowsign/1/block";
inline constexpr std::string_view kRecordLabel = "flowsign/1/record";

struct BlockSummary {
  ByteView block_fields;
  Chaining chaining;
  unsigned depth;
  LogHead log;  // spliced chaining only
  ByteView root;
};

inline BlockSummary summarize(const Packet& packet, ByteView root) {
  return {packet.fixed.first(kBlockFieldsSize), packet.fields.chaining, packet.fields.leaf.depth(),
          packet.log, root};
}

// Replaces `message` with what the block's signature covers.
void write_block_message(Bytes& message, const Digest& fingerprint, std::string_view stream,
                         const BlockSummary& block);

// A history leaf's hash is SHA-256 of this head and then the payload. The head holds every fixed
// field, because a splice proves nothing that is outside the leaves.
class RecordHead {
 public:
  void assign(std::string_view stream, ByteView fixed_fields);
  ByteView view() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, 3 + kRecordLabel.size() + limits::kMaxStreamName + kFixedSize> bytes_;
  size_t size_ = 0;
};

// The ticket of the block before the one that carries `ticket`.
Ticket previous_ticket(const HashKernel& kernel, uint32_t session, Ticket ticket);

}  // namespace flowsign::core
