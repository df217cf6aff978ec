#pragma once

#include "base/random.h"
#include "wire/packet.h"

namespace flowsign::core {

// A session's tickets. A chain is revealed backwards, so it has to be computed first. Only the
// start of each segment is kept, and the next chain grows as this one is used, so that renewing
// it does not stall the flow.
class TicketChain {
 public:
  TicketChain(const HashKernel& kernel, Random& random, uint32_t session, size_t segments);

  Ticket next();

 private:
  static constexpr size_t kSegmentSize = 256;

  void grow_next_chain();
  void open_segment();

  const HashKernel& kernel_;
  Random& random_;
  uint32_t session_;
  size_t segments_;
  std::vector<Ticket> starts_;
  std::vector<Ticket> next_starts_;
  std::vector<Ticket> segment_;
};

}  // namespace flowsign::core
