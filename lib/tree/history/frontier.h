#pragma once

#include "base/bytes.h"
#include "tree/history/shape.h"

namespace flowsign::core {

// Rebuilds a root from subtrees that arrive left to right, in constant memory. It holds the
// peaks: one complete subtree for each set bit of the number of leaves so far.
class Frontier {
 public:
  // `subtree` begins where the one before it ended. Only the last may be clipped.
  void push(Subtree subtree, const Digest& hash);
  // The root of the leaves so far, of which there must be one.
  Digest root() const;

 private:
  std::array<Digest, kMaxHistoryLevel + 1> peaks_;
  size_t count_ = 0;
};

}  // namespace flowsign::core
