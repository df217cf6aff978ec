#pragma once

#include "base/bytes.h"

namespace flowsign::core {

// Reads big-endian fields. Reading past the end yields zeros or an empty view and fails the
// reader for good, so a parser checks once, at its end.
class Reader {
 public:
  explicit Reader(ByteView input) : rest_(input) {}

  ByteView bytes(size_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const ByteView field = rest_.first(size);
    rest_ = rest_.subspan(size);
    return field;
  }

  template <size_t Size>
  std::array<uint8_t, Size> array() {
    std::array<uint8_t, Size> field{};
    if (const ByteView source = bytes(Size); !source.empty()) {
      std::memcpy(field.data(), source.data(), Size);
    }
    return field;
  }

  template <size_t Size>
  uint64_t integer() {
    static_assert(Size >= 1 && Size <= 8);
    if constexpr (std::has_single_bit(Size)) {
      uint64_t field = 0;
      std::memcpy(&field, array<Size>().data(), Size);
      return swap_big_endian(field) >> (64 - 8 * Size);
    } else {
      const uint64_t high = integer<Size - 1>();
      const uint64_t value = high << 8 | u8();
      return ok_ ? value : 0;
    }
  }

  uint8_t u8() { return static_cast<uint8_t>(integer<1>()); }
  uint16_t u16() { return static_cast<uint16_t>(integer<2>()); }
  uint32_t u32() { return static_cast<uint32_t>(integer<4>()); }
  uint64_t u64() { return integer<8>(); }

  size_t remaining() const { return rest_.size(); }
  bool ok() const { return ok_; }
  bool finished() const { return ok_ && rest_.empty(); }

 private:
  ByteView rest_;
  bool ok_ = true;
};

}  // namespace flowsign::core
