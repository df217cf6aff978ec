#include "flow/signing/block.h"

#include "wire/rtp.h"

namespace flowsign::core {

void Block::clear() {
  used_ = 0;
  leaves_.clear();
  signed_ = false;
}

void Block::add(ByteView payload, Label label, size_t trailer_room) {
  const size_t end = used_ + payload.size() + trailer_room;
  if (buffer_.size() < end) buffer_.resize(end);
  Leaf& leaf = leaves_.emplace_back();
  static_cast<Label&>(leaf) = label;
  leaf.offset = used_;
  leaf.payload_size = payload.size();
  leaf.trailer_room = trailer_room;
  used_ = end;
  if (!payload.empty()) std::memcpy(&buffer_[leaf.offset], payload.data(), payload.size());
  if (label.rtp) buffer_[leaf.offset] |= kRtpPaddingBit;
}

void Block::work() noexcept {
  // Letting go of the key here lets an evolved one be wiped.
  const SecretKeyRef key = std::move(key_);
  try {
    signature_.resize(key->public_key()->signature_size());
    signed_ = key->sign(message_, signature_);
  } catch (const std::exception&) {
    signed_ = false;
  }
}

void Block::complete(std::vector<flowsign_datagram>& datagrams) {
  datagrams.clear();
  for (const Leaf& leaf : leaves_) {
    uint8_t* datagram = &buffer_[leaf.offset];
    std::memcpy(datagram + leaf.signature_offset, signature_.data(), signature_.size());
    datagrams.push_back({datagram, leaf.datagram_size, leaf.tag});
  }
}

}  // namespace flowsign::core
