// The hashing of RFC 9162, section 2.1.1.
#pragma once

#include "hash/sha256.h"

namespace flowsign::core {

inline constexpr uint8_t kHistoryLeafPrefix = 0;
inline constexpr uint8_t kHistoryInnerPrefix = 1;

inline Digest history_leaf_hash(ByteView entry) {
  return sha256({&kHistoryLeafPrefix, 1}, entry);
}

// What an inner node hashes.
class ChildPair {
 public:
  ChildPair() = default;
  ChildPair(const Digest& left, const Digest& right) {
    bytes_[0] = kHistoryInnerPrefix;
    std::memcpy(&bytes_[1], left.data(), left.size());
    std::memcpy(&bytes_[1 + left.size()], right.data(), right.size());
  }

  ByteView bytes() const { return bytes_; }

 private:
  std::array<uint8_t, 1 + 2 * sizeof(Digest)> bytes_;
};

inline Digest history_inner_hash(const Digest& left, const Digest& right) {
  return sha256(ChildPair(left, right).bytes());
}

}  // namespace flowsign::core
