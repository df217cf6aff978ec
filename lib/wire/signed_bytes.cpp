#include "wire/signed_bytes.h"

#include "base/reader.h"

namespace flowsign::core {

void write_block_message(Bytes& message, const Digest& fingerprint, std::string_view stream,
                         const BlockSummary& block) {
  const bool spliced = block.chaining == Chaining::kSpliced;
  message.resize(1 + kBlockLabel.size() + fingerprint.size() + 1 + stream.size() +
                 kBlockFieldsSize + 2 + (spliced ? kLogHeadSize : 0) + block.root.size());
  Writer out(message);
  out.short_text(kBlockLabel).bytes(fingerprint).short_text(stream).bytes(block.block_fields);
  out.u8(format_byte(block.chaining)).u8(static_cast<uint8_t>(block.depth));
  if (spliced) write_log_head(out, block.log);
  out.bytes(block.root);
}

void RecordHead::assign(std::string_view stream, ByteView fixed_fields) {
  constexpr uint8_t kRfc9162Leaf = 0;
  Writer out(bytes_);
  out.u8(kRfc9162Leaf).short_text(kRecordLabel).short_text(stream).bytes(fixed_fields);
  size_ = out.written();
}

Ticket previous_ticket(const HashKernel& kernel, uint32_t session, Ticket ticket) {
  constexpr std::string_view kLabel = "flowsign/1/ticket";
  PaddedBlock block(1 + kLabel.size() + sizeof session + sizeof ticket);
  Writer(block.bytes).short_text(kLabel).u32(session).u64(ticket);
  Digest digest;
  kernel.hash_blocks({&block, 1}, &digest);
  return Reader(digest).u64();
}

}  // namespace flowsign::core
