#include "tree/history/frontier.h"

#include "tree/history/hashing.h"

namespace flowsign::core {

void Frontier::push(Subtree subtree, const Digest& hash) {
  Digest joined = hash;
  for (; subtree.index % 2 == 1; subtree = subtree.parent()) {
    joined = history_inner_hash(peaks_.at(--count_), joined);
  }
  peaks_.at(count_++) = joined;
}

Digest Frontier::root() const {
  Digest root = peaks_.at(count_ - 1);
  for (size_t i = count_ - 1; i > 0; --i) root = history_inner_hash(peaks_[i - 1], root);
  return root;
}

}  // namespace flowsign::core
