// Where in a capture the sequence numbers of one flow are missing.
#pragma once

#include <cstdint>
#include <vector>

namespace flowsign::tool {

struct Gap {
  uint32_t session;
  uint32_t first;
  uint32_t last;
  uint64_t frame;  // where it showed
};

class GapList {
 public:
  // Each number comes at most once. A late one closes its gap.
  void accept(uint32_t session, uint32_t sequence, uint64_t frame);
  // The first kMaxListedGaps.
  const std::vector<Gap>& gaps() const { return gaps_; }

 private:
  struct Span {
    uint32_t session;
    uint32_t lowest;
    uint32_t highest;
  };

  void open(const Gap& gap);
  void fill(uint32_t session, uint32_t sequence);

  std::vector<Span> sessions_;  // newest first
  std::vector<Gap> gaps_;
};

}  // namespace flowsign::tool
