#pragma once

#include <stdexcept>

#include "base/bytes.h"

namespace flowsign::core {

// Writes big-endian fields into a fixed buffer, or appends them to a vector. Callers size fixed
// buffers themselves, so an overflow is a bug and throws.
class Writer {
 public:
  explicit Writer(MutableBytes buffer) : rest_(buffer) {}
  static Writer appending(Bytes& output) {
    Writer writer({});
    writer.growing_ = &output;
    return writer;
  }

  // Room for the caller to fill, valid until the next write.
  MutableBytes reserve(size_t size) {
    written_ += size;
    if (growing_ != nullptr) {
      growing_->resize(growing_->size() + size);
      return MutableBytes(*growing_).last(size);
    }
    if (size > rest_.size()) throw std::length_error("write past the end of a buffer");
    const MutableBytes field = rest_.first(size);
    rest_ = rest_.subspan(size);
    return field;
  }

  Writer& bytes(ByteView field) {
    if (!field.empty()) std::memcpy(reserve(field.size()).data(), field.data(), field.size());
    return *this;
  }

  template <size_t Size>
  Writer& integer(uint64_t value) {
    static_assert(Size <= 8);
    std::array<uint8_t, Size> field;
#pragma GCC unroll 8
    for (size_t i = 0; i < Size; ++i) field[i] = static_cast<uint8_t>(value >> 8 * (Size - 1 - i));
    return bytes(field);
  }

  Writer& u8(uint8_t value) { return integer<1>(value); }
  Writer& u16(uint16_t value) { return integer<2>(value); }
  Writer& u32(uint32_t value) { return integer<4>(value); }
  Writer& u64(uint64_t value) { return integer<8>(value); }

  // A length byte, then the text. Every signed message starts with a label in this form.
  Writer& short_text(std::string_view text) {
    if (text.size() > UINT8_MAX) throw std::length_error("text too long for a length byte");
    return u8(static_cast<uint8_t>(text.size())).bytes(bytes_of(text));
  }

  size_t written() const { return written_; }

 private:
  MutableBytes rest_;
  Bytes* growing_ = nullptr;
  size_t written_ = 0;
};

}  // namespace flowsign::core
