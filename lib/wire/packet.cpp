#include "wire/packet.h"

#include "base/limits/flow.h"
#include "base/reader.h"
#include "tree/block_tree.h"
#include "wire/rtp.h"

namespace flowsign::core {
namespace {

bool is_valid(const FixedFields& fields) {
  const LeafWord& leaf = fields.leaf;
  if (leaf.position == 0 || leaf.kind > LeafKind::kEnd) return false;
  if (leaf.index() > UINT32_MAX - fields.block.first_sequence) return false;
  if (leaf.rtp) return leaf.kind == LeafKind::kWhole && fields.chaining == Chaining::kTree;
  return !leaf.was_padded && fields.padding_count == 0;
}

bool parse_log_head(ByteView bytes, LeafWord leaf, LogHead& head) {
  Reader in(bytes);
  head = {
      .id = in.array<sizeof(LogId)>(), .number = in.u32(), .size = in.u32(), .splice = in.u32()};
  if (head.splice == 0 || head.splice >= head.size) return false;
  const uint32_t block_size = head.size - head.splice;
  return leaf.depth() == depth_for(block_size) && leaf.index() < block_size;
}

bool has_valid_payload(const Packet& packet, size_t trailer_size) {
  const LeafWord& leaf = packet.fields.leaf;
  if (leaf.kind >= LeafKind::kHeartbeat) return packet.payload.empty();
  if (packet.payload.size() > limits::kMaxPayload) return false;
  if (!leaf.rtp) return true;
  if (packet.payload.size() < kRtpHeaderSize || (packet.payload[0] & kRtpPaddingBit) == 0) {
    return false;
  }
  const size_t own_padding = leaf.was_padded ? packet.payload.back() : 0;
  return packet.fields.padding_count == trailer_size + own_padding;
}

}  // namespace

uint16_t key_hint(ByteView fingerprint) {
  return Reader(fingerprint).u16();
}

uint8_t stream_hint(std::string_view stream) {
  return sha256(bytes_of(stream))[0];
}

bool parse_fixed_fields(ByteView datagram, FixedFields& fields) {
  if (datagram.size() < kFixedSize || datagram.size() > limits::kMaxDatagram) return false;
  Reader in(datagram.last<kFixedSize>());
  fields.block = {
      .ticket = in.u64(),
      .salt = in.u32(),
      .session = in.u32(),
      .first_sequence = in.u32(),
      .time = static_cast<Nanos>(in.integer<5>()) * kTimeUnit,
      .key_hint = in.u16(),
      .stream_hint = in.u8(),
  };
  fields.leaf = LeafWord::decode(in.u16());
  const uint8_t format = in.u8();
  fields.padding_count = in.u8();
  fields.chaining = static_cast<Chaining>(format & 0xf);
  const bool known =
      format == format_byte(Chaining::kTree) || format == format_byte(Chaining::kSpliced);
  return known && is_valid(fields);
}

bool parse_rest(ByteView datagram, size_t signature_size, Packet& packet) {
  size_t tail_size = kFixedSize;
  size_t path_size = kNodeSize * packet.fields.leaf.depth();
  if (packet.fields.chaining == Chaining::kSpliced) {
    tail_size += kLogHeadSize;
    if (datagram.size() < tail_size ||
        !parse_log_head(datagram.last(tail_size), packet.fields.leaf, packet.log)) {
      return false;
    }
    path_size = sizeof(Digest) * node_count(packet.spliced_path());
  }
  const size_t trailer_size = path_size + signature_size + tail_size;
  if (datagram.size() < trailer_size) return false;

  const ByteView trailer = datagram.last(trailer_size);
  packet.payload = datagram.first(datagram.size() - trailer_size);
  packet.path = trailer.first(path_size);
  packet.signature = trailer.subspan(path_size, signature_size);
  packet.fixed = trailer.last(kFixedSize);
  packet.shared =
      trailer.subspan(path_size, signature_size + tail_size - kFixedSize + kBlockFieldsSize);
  return has_valid_payload(packet, trailer_size);
}

std::optional<Packet> parse_packet(ByteView datagram, size_t signature_size) {
  Packet packet{};
  if (!parse_fixed_fields(datagram, packet.fields) ||
      !parse_rest(datagram, signature_size, packet)) {
    return std::nullopt;
  }
  return packet;
}

BlockFieldBytes encode_block_fields(const BlockFields& fields) {
  BlockFieldBytes bytes;
  Writer(bytes)
      .u64(fields.ticket)
      .u32(fields.salt)
      .u32(fields.session)
      .u32(fields.first_sequence)
      .integer<5>(static_cast<uint64_t>(fields.time / kTimeUnit))
      .u16(fields.key_hint)
      .u8(fields.stream_hint);
  return bytes;
}

void write_log_head(Writer& out, const LogHead& head) {
  out.bytes(head.id).u32(head.number).u32(head.size).u32(head.splice);
}

}  // namespace flowsign::core
