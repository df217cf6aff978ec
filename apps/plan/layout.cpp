#include "plan/layout.h"

#include <algorithm>
#include <bit>

namespace flowsign::plan {
namespace {

// From docs/protocol.md.
constexpr size_t kFixedSize = 32;
constexpr size_t kLogHeadSize = 28;
constexpr size_t kTreeNodeSize = 16;
constexpr size_t kLogNodeSize = 32;
constexpr size_t kMostRtpPadding = 255;
constexpr size_t kMostDepth = 10;

// The signer's habits.
constexpr size_t kLeastPiece = 64;
constexpr size_t kRoomLeftByPieces = 4 * kTreeNodeSize;

// A splice has a node for each one bit of the log's size, which restarts at 100,000.
constexpr size_t kMostSpliceNodes = 17;
constexpr size_t kUsualSpliceNodes = 8;

size_t divide_up(size_t total, size_t part) {
  return (total + part - 1) / part;
}

bool spliced(const Layout& layout) {
  return layout.chaining == FLOWSIGN_CHAINING_SPLICED;
}

size_t deepest_tree(const Layout& layout, size_t trailer_room) {
  if (layout.chaining == FLOWSIGN_CHAINING_EACH) return 0;
  const size_t spare = trailer_room - layout.trailer(1);
  // A spliced block keeps room for two nodes a level, and one more.
  return spliced(layout) ? (spare / kLogNodeSize - 1) / 2 : spare / kTreeNodeSize;
}

}  // namespace

size_t Layout::trailer(size_t datagrams) const {
  const auto depth = static_cast<size_t>(std::bit_width(datagrams - 1));
  if (!spliced(*this)) return kFixedSize + signature_size + kTreeNodeSize * depth;
  return kFixedSize + signature_size + kLogHeadSize + kLogNodeSize * (kUsualSpliceNodes + depth);
}

size_t Layout::room() const {
  const size_t longer_splice = kLogNodeSize * (kMostSpliceNodes - kUsualSpliceNodes);
  const size_t reserved = trailer(1) + (spliced(*this) ? longer_splice : 0);
  if (reserved + kLeastPiece > max_datagram || (rtp && reserved > kMostRtpPadding)) return 0;
  return max_datagram - reserved;
}

Fit Layout::fit(size_t payload_size) const {
  const size_t whole = room();
  const size_t largest_piece = whole - std::min(kRoomLeftByPieces, whole - kLeastPiece);
  const size_t pieces = payload_size <= whole ? 1 : divide_up(payload_size, largest_piece);
  size_t trailer_room = max_datagram - divide_up(payload_size, pieces);
  if (rtp) trailer_room = std::min(trailer_room, kMostRtpPadding);
  const size_t depth = std::min(deepest_tree(*this, trailer_room), kMostDepth);
  return {pieces, std::min(block_size, size_t{1} << depth)};
}

}  // namespace flowsign::plan
