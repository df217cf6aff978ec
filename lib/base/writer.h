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
  [[gnu::always_inline]] MutableBytes reserve(size_t size) {
    written_ += size;
    if (size > rest_.size()) return grow(growing_, size);
    const MutableBytes field = rest_.first(size);
    rest_ = rest_.subspan(size);
    return field;
  }

  [[gnu::always_inline]] Writer& bytes(ByteView field) {
    if (!field.empty()) std::memcpy(reserve(field.size()).data(), field.data(), field.size());
    return *this;
  }

  template <size_t Size>
  Writer& integer(uint64_t value) {
    static_assert(Size >= 1 && Size <= 8);
    const uint64_t field = swap_big_endian(value << (64 - 8 * Size));
    std::memcpy(reserve(Size).data(), &field, Size);
    return *this;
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
  // Out of line, so that writes to a fixed buffer compile to plain stores.
  [[gnu::noinline]] static MutableBytes grow(Bytes* output, size_t size) {
    if (output == nullptr) throw std::length_error("write past the end of a buffer");
    output->resize(output->size() + size);
    return MutableBytes(*output).last(size);
  }

  MutableBytes rest_;
  Bytes* growing_ = nullptr;
  size_t written_ = 0;
};

}  // namespace flowsign::core
