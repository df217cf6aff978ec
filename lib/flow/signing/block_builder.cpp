#include "flow/signing/block_builder.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace flowsign::core {

BlockBuilder::BlockBuilder(const flowsign_signer_settings& settings, const FlowTuning& tuning,
                           Outbox& outbox, SignerCounters& counters)
    : settings_(settings),
      tuning_(tuning),
      outbox_(outbox),
      counters_(counters),
      stream_(settings.stream),
      stream_hint_(stream_hint(stream_)),
      random_(tuning.seed),
      sealer_(settings.chaining == FLOWSIGN_CHAINING_SPLICED
                  ? make_spliced_sealer(*tuning.kernel, stream_, settings.tree_size)
                  : make_tree_sealer(*tuning.kernel)),
      open_(outbox.empty_block()) {}

void BlockBuilder::use_key(SecretKeyRef key) {
  key_ = std::move(key);
  fingerprint_ = key_->public_key()->fingerprint();
  update_packing();
}

void BlockBuilder::update_packing() {
  packing_ = Packing::of(settings_, key_->public_key()->signature_size());
  least_trailer_ = packing_.trailer_bound(1);
}

bool BlockBuilder::session_holds(size_t leaves) const {
  return !session_ || session_->next_sequence + open_leaves() + leaves < limits::kSessionLength;
}

void BlockBuilder::add(ByteView payload, BlockBuffer::Label label, size_t trailer_room,
                       Nanos wall) {
  if (!session_) start_session(wall);
  // The block's capacity changes only if this payload leaves less room than the others.
  if (open_leaves() == 0 || trailer_room < open_trailer_) narrow_block(trailer_room, wall);
  open_->buffer().add(payload, label, open_trailer_);
  ++counters_[FLOWSIGN_SIGNER_PENDING];
  if (open_leaves() == open_capacity_ || open_->buffer().bytes() >= limits::kMaxBlockBytes)
    close(wall);
}

void BlockBuilder::close(Nanos wall) {
  if (!session_ || open_leaves() == 0) return;
  std::shared_ptr<Block> block = std::exchange(open_, outbox_.empty_block());
  if (std::abs(wall - rekeyed_at_) >= limits::kRekeyInterval) rekey_random(wall);
  const KeyPeriod period = key_->period();
  const Ticket ticket = session_->tickets.next();
  const BlockFieldBytes fields = encode_block_fields({
      .ticket = ticket,
      .salt = session_->tickets.commitment().value_or(random_.u32()),
      .session = session_->id,
      .first_sequence = static_cast<uint32_t>(session_->next_sequence),
      // A block that straddles the end of a key period is dated inside it.
      .time = std::clamp(wall, period.begin, period.end - 1),
      .key_hint = key_hint(fingerprint_),
      .stream_hint = stream_hint_,
  });
  block->set_first({session_->id, static_cast<uint32_t>(session_->next_sequence)});
  session_->next_sequence += block->buffer().size();
  write_block_message(block->message(), fingerprint_, stream_,
                      sealer_->seal(block->buffer(), fields));
  outbox_.sign(std::move(block), key_);
  outbox_.reuse_last_emitted(open_);
}

BlockBuffer BlockBuilder::abandon_session() {
  session_.reset();
  counters_[FLOWSIGN_SIGNER_PENDING] -= open_leaves();
  return std::exchange(open_->buffer(), {});
}

// Copies of a signer must not share sessions, logs, tickets or salts. A system call for each block
// would add 3% to its cost, so within a session it is made only every kRekeyInterval.
void BlockBuilder::rekey_random(Nanos wall) {
  random_.rekey();
  rekeyed_at_ = wall;
}

void BlockBuilder::start_session(Nanos wall) {
  rekey_random(wall);
  sealer_->start_session(packing_.signature_size, random_);
  const uint32_t id = random_.u32();
  session_.emplace(Session{id, TicketChain(*tuning_.kernel, random_, id, tuning_.ticket_segments),
                           limits::kSessionLength - tuning_.session_length});
  ++counters_[FLOWSIGN_SIGNER_SESSIONS];
}

// Lowers the open block's capacity to what a trailer of this size allows, or starts another block.
void BlockBuilder::narrow_block(size_t trailer_room, Nanos wall) {
  if (open_leaves() > 0 && open_leaves() >= capacity_for(trailer_room)) close(wall);
  const size_t capacity = capacity_for(trailer_room);
  open_capacity_ = open_leaves() == 0 ? capacity : std::min(open_capacity_, capacity);
  open_trailer_ = std::min(trailer_room, packing_.trailer_bound(open_capacity_));
}

size_t BlockBuilder::capacity_for(size_t trailer_room) const {
  return std::min(packing_.max_block(), sealer_->capacity(trailer_room));
}

}  // namespace flowsign::core
