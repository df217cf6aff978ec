#pragma once

#include "hash/constants.h"
#include "hash/sha256.h"

namespace flowsign::core {

// Reads head ‖ body ‖ padding block by block. Whole blocks are read where they lie; only the one
// that straddles head and body, and the padded end, are copied. It points into itself.
//
//   | head ... | seam | body ... | tail | tail |
class PaddedMessage {
 public:
  [[gnu::always_inline]] void start(const HashInput& input) {
    const size_t size = input.head.size() + input.body.size();
    const size_t tail_size = size % kBlock;
    const ByteView head_rest = input.head.last(input.head.size() % kBlock);
    const size_t body_in_seam = kBlock - head_rest.size();

    // Runs are stacked, last first.
    run_ = runs_.data();
    *run_ = {tail_.data(), nullptr};
    std::memset(tail_.data(), 0, kBlock);
    std::memset(&tail_[kBlock], 0, kBlock);
    if (input.body.size() < body_in_seam) {
      copy_short(head_rest, tail_.data());
      copy_short(input.body, tail_.data() + head_rest.size());
    } else {
      copy_short(head_rest, seam_.data());
      copy_short(input.body.first(body_in_seam), seam_.data() + head_rest.size());
      copy_short(input.body.last(tail_size), tail_.data());
      push(input.body.subspan(body_in_seam, input.body.size() - body_in_seam - tail_size));
      push(seam_);
    }
    push(input.head.first(input.head.size() - head_rest.size()));
    pad(size);
  }

  static size_t blocks_in(const HashInput& input) {
    return (input.head.size() + input.body.size() + kLengthSize) / kBlock + 1;
  }

  const uint8_t* next_block() {
    const uint8_t* block = run_->next;
    run_->next += kBlock;
    if (run_->next == run_->end) --run_;
    return block;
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

  struct Run {
    const uint8_t* next;
    const uint8_t* end;
  };

  void push(ByteView blocks) {
    if (!blocks.empty()) *++run_ = {blocks.data(), blocks.data() + blocks.size()};
  }

  void pad(size_t size) {
    const size_t used = size % kBlock;
    const size_t end = used + kLengthSize < kBlock ? kBlock : 2 * kBlock;
    const uint64_t bits = __builtin_bswap64(uint64_t{size} * 8);
    tail_[used] = 0x80;
    std::memcpy(&tail_[end - kLengthSize], &bits, kLengthSize);
  }

  alignas(kBlock) std::array<uint8_t, kBlock> seam_;
  std::array<uint8_t, 2 * kBlock> tail_;
  std::array<Run, 4> runs_;
  Run* run_;
};

}  // namespace flowsign::core
