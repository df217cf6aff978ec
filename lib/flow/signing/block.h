#pragma once

#include "flow/job.h"
#include "sig/key.h"
#include "wire/packet.h"

namespace flowsign::core {

// A block on its way out. A payload is copied once, to where its datagram will be, with room
// after it for the trailer. Signing it is the job.
class Block final : public flowsign_job {
 public:
  // Small enough to be passed in registers. A copy through memory would wait for the payload's.
  struct Label {
    uint64_t tag = 0;
    LeafKind kind = LeafKind::kWhole;
    bool rtp = false;
    bool was_padded = false;
  };

  struct Leaf : Label {
    size_t offset;
    size_t payload_size;
    size_t trailer_room;
    size_t signature_offset;  // set when the block is sealed, like the next
    size_t datagram_size;

    LeafWord word(unsigned depth, size_t index) const {
      return {kind, rtp, was_padded, static_cast<uint16_t>((size_t{1} << depth) + index)};
    }
  };

  void clear();
  void add(ByteView payload, Label label, size_t trailer_room);

  size_t size() const { return leaves_.size(); }
  size_t bytes() const { return used_; }
  std::span<Leaf> leaves() { return leaves_; }
  ByteView payload(const Leaf& leaf) const { return {&buffer_[leaf.offset], leaf.payload_size}; }
  MutableBytes trailer(const Leaf& leaf) {
    return {&buffer_[leaf.offset + leaf.payload_size], leaf.trailer_room};
  }

  // What the signature covers.
  Bytes& message() { return message_; }
  void use_key(SecretKeyRef key) { key_ = std::move(key); }
  void work() noexcept override;
  bool is_signed() const { return signed_; }

  // Copies the signature into each trailer and lists the datagrams.
  void complete(std::vector<flowsign_datagram>& datagrams);

 private:
  Bytes buffer_;
  size_t used_ = 0;
  std::vector<Leaf> leaves_;
  Bytes message_;
  Bytes signature_;
  SecretKeyRef key_;
  bool signed_ = false;
};

}  // namespace flowsign::core
