#pragma once

#include <algorithm>

#include "hash/constants.h"
#include "hash/sha256.h"

namespace flowsign::core {

// head ‖ body ‖ padding as a row of blocks. Whole blocks are read where they lie; only the one
// that straddles head and body, and the padded end, are copied.
//
//   | head ... | seam | body ... | tail | tail |
class PaddedMessage {
 public:
  void assign(const HashInput& input) {
    const size_t size = input.head.size() + input.body.size();
    head_ = input.head.data();
    head_end_ = input.head.size() / kBlock;
    body_end_ = size / kBlock;
    end_ = (size + kLengthSize) / kBlock + 1;

    const ByteView head_rest = input.head.subspan(head_end_ * kBlock);
    tail_ = {};
    if (body_end_ == head_end_) {
      copy_short(head_rest, tail_.data());
      copy_short(input.body, tail_.data() + head_rest.size());
    } else {
      const size_t body_in_seam = kBlock - head_rest.size();
      copy_short(head_rest, seam_.data());
      copy_short(input.body.first(body_in_seam), seam_.data() + head_rest.size());
      body_ = input.body.data() + body_in_seam;
      copy_short(input.body.last(size % kBlock), tail_.data());
    }
    pad(size);
  }

  [[nodiscard]] size_t blocks() const { return end_; }

  [[nodiscard]] const uint8_t* block(size_t index) const {
    if (index >= body_end_) return tail_.data() + (index - body_end_) * kBlock;
    if (index > head_end_) return body_ + (index - head_end_ - 1) * kBlock;
    return index == head_end_ ? seam_.data() : head_ + index * kBlock;
  }

 private:
  static constexpr size_t kBlock = kSha256BlockSize;
  static constexpr size_t kLengthSize = 8;

  // Up to 2 * Width bytes, as two overlapping moves: a call to memcpy costs more than they do.
  template <size_t Width = kBlock / 2>
  [[gnu::always_inline]] static void copy_short(ByteView from, uint8_t* to) {
    if (from.size() >= Width) {
      std::memcpy(to, from.data(), Width);
      std::memcpy(to + from.size() - Width, from.last(Width).data(), Width);
    } else if constexpr (Width > 1) {
      copy_short<Width / 2>(from, to);
    }
  }

  void pad(size_t size) {
    tail_[size % kBlock] = 0x80;
    const uint64_t bits = __builtin_bswap64(uint64_t{size} * 8);
    std::memcpy(&tail_[(end_ - body_end_) * kBlock - kLengthSize], &bits, kLengthSize);
  }

  alignas(16) std::array<uint8_t, kBlock> seam_;
  alignas(16) std::array<uint8_t, 2 * kBlock> tail_;
  const uint8_t* head_;
  const uint8_t* body_;  // the first block after the seam
  // Block indices.
  size_t head_end_;
  size_t body_end_;
  size_t end_;
};

}  // namespace flowsign::core
