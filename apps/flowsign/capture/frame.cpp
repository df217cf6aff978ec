#include "capture/frame.h"

#include <net/ethernet.h>
#include <netinet/in.h>
#include <pcap/pcap.h>

#include <algorithm>

#include "base/reader.h"
#include "base/writer.h"

namespace flowsign::tool {
namespace {

using core::ByteView;
using core::Reader;
using core::Writer;

struct LinkLayout {
  int type;
  size_t size;
  std::optional<size_t> ethertype_offset;
};

constexpr std::array<LinkLayout, 8> kLinks{{
    {DLT_EN10MB, 14, 12},
    {DLT_LINUX_SLL, 16, 14},
    {DLT_LINUX_SLL2, 20, 0},
    {DLT_RAW, 0, {}},
    {DLT_IPV4, 0, {}},
    {DLT_IPV6, 0, {}},
    {DLT_NULL, 4, {}},
    {DLT_LOOP, 4, {}},
}};

auto find_link(int link_type) {
  return std::ranges::find(kLinks, link_type, &LinkLayout::type);
}

// 802.1Q, 802.1ad, and the value that stacked tags had before 802.1ad.
bool is_vlan_tag(uint16_t ethertype) {
  return ethertype == ETHERTYPE_VLAN || ethertype == 0x88a8 || ethertype == 0x9100;
}

// Where the IP header starts, if there is one.
std::optional<size_t> find_ip(const LinkLayout& link, ByteView frame) {
  if (frame.size() <= link.size) return {};
  if (!link.ethertype_offset) return link.size;
  uint16_t ethertype = Reader(frame.subspan(*link.ethertype_offset)).u16();
  Reader reader(frame.subspan(link.size));
  while (is_vlan_tag(ethertype)) ethertype = static_cast<uint16_t>(reader.u32());
  if (ethertype != ETHERTYPE_IP && ethertype != ETHERTYPE_IPV6) return {};
  if (reader.remaining() == 0) return {};
  return frame.size() - reader.remaining();
}

FrameKind parse_ipv4(Reader reader, Envelope& envelope, IpPacket& packet) {
  const size_t header_size = (reader.u8() & 0xf) * size_t{4};
  envelope.traffic_class = reader.u8();
  const size_t total_size = reader.u16();
  const uint16_t id = reader.u16();
  const uint16_t flags = reader.u16();
  envelope.hop_limit = reader.u8();
  if (reader.u8() != IPPROTO_UDP) return FrameKind::kOther;
  if (header_size < ip_header_size(false) || total_size < header_size) return FrameKind::kDamaged;
  reader.u16();  // checksum
  for (UdpAddress* address : {&envelope.source, &envelope.destination}) {
    const auto ip = reader.array<4>();
    *address = {.ip = {ip[0], ip[1], ip[2], ip[3]}};
  }
  reader.bytes(header_size - ip_header_size(false));
  packet = {.body = reader.bytes(total_size - header_size)};
  const Fragment fragment{id, (flags & 0x1fff) * size_t{8}, (flags & 0x2000) != 0};
  if (fragment.offset != 0 || fragment.more) packet.fragment = fragment;
  return reader.ok() ? FrameKind::kUdp : FrameKind::kShort;
}

FrameKind parse_ipv6(Reader reader, Envelope& envelope, IpPacket& packet) {
  envelope.traffic_class = static_cast<uint8_t>(reader.u32() >> 20);
  const size_t length = reader.u16();
  uint8_t next = reader.u8();
  envelope.hop_limit = reader.u8();
  envelope.source = {.ip = reader.array<16>(), .ipv6 = true};
  envelope.destination = {.ip = reader.array<16>(), .ipv6 = true};
  const size_t captured = reader.remaining();
  while (reader.ok() &&
         (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS)) {
    next = reader.u8();
    reader.bytes(reader.u8() * size_t{8} + 6);
  }
  packet = {};
  if (next == IPPROTO_FRAGMENT) {
    next = static_cast<uint8_t>(reader.u16() >> 8);
    const uint16_t flags = reader.u16();
    packet.fragment = Fragment{reader.u32(), flags & size_t{0xfff8}, (flags & 1) != 0};
  }
  if (next != IPPROTO_UDP) return FrameKind::kOther;
  const size_t extensions = captured - reader.remaining();
  if (length < extensions) return FrameKind::kDamaged;
  packet.body = reader.bytes(length - extensions);
  return reader.ok() ? FrameKind::kUdp : FrameKind::kShort;
}

// The Internet checksum's sum, four bytes a step: carries fold the same at any width.
uint64_t sum_words(ByteView bytes) {
  uint64_t sum = 0;
  Reader reader(bytes);
  while (reader.remaining() >= 4) sum += reader.u32();
  for (int shift = 24; reader.remaining() > 0; shift -= 8) sum += uint64_t{reader.u8()} << shift;
  return sum;
}

// Never zero, which in UDP means "none".
void put_checksum(core::MutableBytes field, uint64_t sum) {
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  Writer(field).u16(static_cast<uint16_t>(sum == 0xffff ? sum : ~sum));
}

void write_ip_header(const Envelope& envelope, size_t udp_size, core::MutableBytes header) {
  Writer writer(header);
  const bool ipv6 = envelope.destination.ipv6;
  if (ipv6) {
    writer.u32(6U << 28 | uint32_t{envelope.traffic_class} << 20).integer<2>(udp_size);
    writer.u8(IPPROTO_UDP).u8(envelope.hop_limit);
  } else {
    constexpr uint32_t kDontFragment = 0x4000;
    writer.u8(0x45).u8(envelope.traffic_class).integer<2>(header.size() + udp_size);
    writer.u32(kDontFragment).u8(envelope.hop_limit).u8(IPPROTO_UDP).u16(0);
  }
  const ByteView destination = envelope.destination.ip_bytes();
  writer.bytes(ByteView(envelope.source.ip).first(destination.size())).bytes(destination);
  if (!ipv6) put_checksum(header.subspan(10), sum_words(header));
}

}  // namespace

bool is_supported_link(int link_type) {
  return find_link(link_type) != kLinks.end();
}

FrameKind parse_ip(int link_type, ByteView frame, Envelope& envelope, IpPacket& packet) {
  const auto link = find_link(link_type);
  const auto start = link == kLinks.end() ? std::nullopt : find_ip(*link, frame);
  if (!start || *start > envelope.link.size()) return FrameKind::kOther;
  envelope.link_size = static_cast<uint8_t>(*start);
  std::ranges::copy(frame.first(*start), envelope.link.begin());
  const Reader reader(frame.subspan(*start));
  const int version = frame[*start] >> 4;
  if (version == 4) return parse_ipv4(reader, envelope, packet);
  if (version == 6) return parse_ipv6(reader, envelope, packet);
  return FrameKind::kOther;
}

FrameKind parse_udp(ByteView body, CapturedDatagram& datagram) {
  Reader reader(body);
  datagram.envelope.source.port = reader.u16();
  datagram.envelope.destination.port = reader.u16();
  const size_t length = reader.u16();
  datagram.envelope.checksummed = reader.u16() != 0;
  if (length < kUdpHeader) return FrameKind::kDamaged;
  datagram.payload = reader.bytes(length - kUdpHeader);
  return reader.ok() ? FrameKind::kUdp : FrameKind::kDamaged;
}

void build_frame(const Envelope& envelope, ByteView payload, core::Bytes& frame) {
  const bool ipv6 = envelope.destination.ipv6;
  const size_t udp_size = kUdpHeader + payload.size();
  frame.resize(envelope.link_size + ip_header_size(ipv6) + udp_size);
  Writer writer(frame);
  writer.bytes(ByteView(envelope.link).first(envelope.link_size));
  const core::MutableBytes ip = writer.reserve(ip_header_size(ipv6));
  write_ip_header(envelope, udp_size, ip);
  const core::MutableBytes udp = writer.reserve(udp_size);
  Writer(udp)
      .u16(envelope.source.port)
      .u16(envelope.destination.port)
      .integer<2>(udp_size)
      .u16(0)
      .bytes(payload);
  if (!envelope.checksummed && !ipv6) return;
  const ByteView addresses = ip.last(2 * envelope.destination.ip_bytes().size());
  put_checksum(udp.subspan(6), sum_words(addresses) + IPPROTO_UDP + udp_size + sum_words(udp));
}

}  // namespace flowsign::tool
