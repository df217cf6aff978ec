#include "capture/offload.h"

#include <algorithm>
#include <cstring>

#include "wire/packet.h"

namespace flowsign::tool {
namespace {

// UDP_MAX_SEGMENTS since Linux 6.9; it was 64.
constexpr size_t kMaxOffloadSegments = 128;

bool ends_in_session(core::ByteView segment, uint32_t session) {
  core::FixedFields fields;
  return core::parse_fixed_fields(segment, fields) && fields.block.session == session;
}

std::vector<core::ByteView> cut_segments(core::ByteView rest, size_t size, uint32_t session) {
  std::vector<core::ByteView> segments;
  while (!rest.empty()) {
    const core::ByteView segment = rest.first(std::min(size, rest.size()));
    if (!ends_in_session(segment, session)) return {};
    segments.push_back(segment);
    rest = rest.subspan(segment.size());
  }
  return segments;
}

}  // namespace

std::vector<core::ByteView> split_offloaded(core::ByteView datagram) {
  core::FixedFields last;
  if (!core::parse_fixed_fields(datagram, last)) return {};
  const uint8_t format = core::format_byte(last.chaining);
  const size_t smallest = std::max(core::kFixedSize, datagram.size() / kMaxOffloadSegments);
  for (size_t size = smallest; size < datagram.size(); ++size) {
    // The format byte is second from the end of a segment.
    const void* found = std::memchr(&datagram[size - 2], format, datagram.size() - size);
    if (found == nullptr) break;
    size = static_cast<const uint8_t*>(found) - datagram.data() + 2;
    auto segments = cut_segments(datagram, size, last.block.session);
    if (!segments.empty()) return segments;
  }
  return {};
}

}  // namespace flowsign::tool
