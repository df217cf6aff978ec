#pragma once

#include "flow/verifying/claim.h"

namespace flowsign::core {

struct CachedBlock {
  const Sender* sender = nullptr;
  Bytes shared;   // Packet::shared, which starts with the signature
  Bytes message;  // what that signature covers, and ends with the root
  VerifiedNodes nodes;
  Assurance assurance;
  bool raise_failed = false;

  bool fully_checked() const { return assurance.level == sender->full_level(); }
  bool awaits_raise() const { return sender != nullptr && !fully_checked() && !raise_failed; }
};

// The latest blocks whose own signature was checked. A block that was checked at a low level can
// be here more than once, because anyone can alter the unread part of its signature.
class BlockCache {
 public:
  explicit BlockCache(VerifierCounters& counters);

  // Offers the claim's candidates to `matches`, newest first, and returns the first that it takes.
  template <typename Matches>
  CachedBlock* find(const Claim& claim, Matches&& matches) {
    const uint64_t wanted = name_of(claim.block());
    for (size_t age = 0; age < size_; ++age) {
      const size_t slot = (newest_ - age) % kSlots;
      if (names_[slot] != wanted || blocks_[slot]->sender != claim.sender) continue;
      if (matches(*blocks_[slot])) return blocks_[slot].get();
    }
    return nullptr;
  }

  // Where to assemble a block, so that one that fails displaces nothing.
  CachedBlock& draft() { return draft_; }
  CachedBlock& keep_draft(const Claim& claim, const Assurance& assurance);

  [[nodiscard]] bool raise(CachedBlock& block, unsigned level);
  // Returns how many blocks still wait.
  size_t raise_oldest(size_t limit);

  void forget(const Sender& sender);

 private:
  static constexpr size_t kSlots = limits::kCachedBlocks;

  static uint64_t name_of(const BlockFields& block) {
    return uint64_t{block.session} << 32 | block.first_sequence;
  }

  void give_up_raising(CachedBlock& block);

  VerifierCounters& counters_;
  std::array<uint64_t, kSlots> names_{};
  std::array<std::unique_ptr<CachedBlock>, kSlots> blocks_;
  CachedBlock draft_;
  size_t newest_ = 0;
  size_t size_ = 0;
  size_t awaiting_raise_ = 0;
};

}  // namespace flowsign::core
