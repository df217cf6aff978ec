#pragma once

#include "base/random.h"
#include "wire/packet.h"

namespace flowsign::core {

// A session's tickets. A hash chain is revealed backwards, so all of it must be computed before its
// first ticket is used. To keep every call short, the first chain is a short one, and each later
// chain is computed bit by bit while the one before is in use. Only the start of each segment is
// stored; a segment is computed again when its turn comes.
class TicketChain {
 public:
  // A full chain has `segments` segments.
  TicketChain(const HashKernel& kernel, Random& random, uint32_t session, size_t segments);

  Ticket next();
  // If the latest ticket was its chain's last, the salt that its block must have.
  std::optional<uint32_t> commitment() const;

 private:
  static constexpr size_t kSegmentSize = 256;

  Ticket skip_segment(Ticket start) const;
  void grow_next_chain();
  void open_segment();

  const HashKernel& kernel_;
  Random& random_;
  uint32_t session_;
  size_t segments_;
  size_t length_ = 0;  // of the chain in use, in tickets
  size_t used_ = 0;
  std::vector<Ticket> starts_;
  std::vector<Ticket> next_starts_;
  std::vector<Ticket> segment_;
};

}  // namespace flowsign::core
