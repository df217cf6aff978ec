#include "flow/verifying/block_cache.h"

namespace flowsign::core {

BlockCache::BlockCache(VerifierCounters& counters) : counters_(counters) {
  static_assert(std::has_single_bit(kSlots), "slots are counted back across zero");
}

CachedBlock& BlockCache::keep_draft(const Claim& claim, const Assurance& assurance) {
  draft_.shared.assign(claim.packet.shared.begin(), claim.packet.shared.end());
  draft_.sender = claim.sender;
  draft_.assurance = assurance;
  draft_.raise_failed = false;

  const size_t slot = (newest_ + 1) % kSlots;
  if (!blocks_[slot]) blocks_[slot] = std::make_unique<CachedBlock>();
  if (blocks_[slot]->awaits_raise()) give_up_raising(*blocks_[slot]);
  if (draft_.awaits_raise()) ++awaiting_raise_;
  // Copied, not swapped: the draft is as large as the deepest tree that any forgery has claimed.
  *blocks_[slot] = draft_;
  names_[slot] = name_of(claim.block());
  newest_ = slot;
  size_ = std::min(size_ + 1, kSlots);
  return *blocks_[slot];
}

bool BlockCache::raise(CachedBlock& block, unsigned level) {
  if (level <= block.assurance.level) return true;
  const ByteView signature = ByteView(block.shared).first(block.sender->signature_size);
  const bool awaited = block.awaits_raise();
  if (!block.sender->key->raise(block.message, signature, block.assurance.level, level)) {
    if (awaited) give_up_raising(block);
    return false;
  }
  block.assurance.level = level;
  if (awaited && block.fully_checked()) {
    --awaiting_raise_;
    ++counters_[FLOWSIGN_VERIFIER_BLOCKS_RAISED];
  }
  return true;
}

size_t BlockCache::raise_oldest(size_t limit) {
  for (size_t age = size_; age-- > 0 && limit > 0 && awaiting_raise_ > 0;) {
    CachedBlock& block = *blocks_[(newest_ - age) % kSlots];
    if (!block.awaits_raise()) continue;
    std::ignore = raise(block, block.sender->full_level());
    --limit;
  }
  return awaiting_raise_;
}

void BlockCache::forget(const Sender& sender) {
  for (const auto& block : blocks_) {
    if (!block || block->sender != &sender) continue;
    if (block->awaits_raise()) give_up_raising(*block);
    block->sender = nullptr;
  }
}

void BlockCache::give_up_raising(CachedBlock& block) {
  block.raise_failed = true;
  --awaiting_raise_;
  // Another copy of the signature speaks for the same root, if it has held up so far.
  const bool has_twin = std::any_of(blocks_.begin(), blocks_.end(), [&block](const auto& other) {
    return other && other->sender == block.sender && !other->raise_failed &&
           other->message == block.message;
  });
  if (!has_twin) ++counters_[FLOWSIGN_VERIFIER_BLOCKS_UNCONFIRMED];
}

}  // namespace flowsign::core
