// Where things lie in keys and signatures. Every number is little-endian and of fixed width.
#pragma once

#include <array>

#include "effs/effs.h"

namespace effs {

// Both keys start with: version, modulus bits (2 bytes), k (2 bytes), t.
inline constexpr size_t kHeaderSize = 6;
using Header = std::array<uint8_t, kHeaderSize>;

Header encode_header(const Parameters& parameters);
Parameters parse_header(ByteView key, Sizes sizes);

// A signature is b ‖ y_1 … y_t ‖ x_2 … x_t. Levels count from 1.
template <typename Byte>
class SignatureParts {
 public:
  SignatureParts(const Parameters& parameters, std::span<Byte> signature)
      : challenge_(signature.first(parameters.challenge_size())),
        numbers_(signature.subspan(parameters.challenge_size())),
        width_(parameters.modulus_size()),
        levels_(parameters.t) {}

  std::span<Byte> challenge() const { return challenge_; }
  std::span<Byte> y(unsigned level) const { return number(level - 1); }
  std::span<Byte> x(unsigned level) const { return number(levels_ + level - 2); }
  std::span<Byte> later_xs() const { return numbers_.subspan(levels_ * width_); }

 private:
  std::span<Byte> number(size_t index) const { return numbers_.subspan(index * width_, width_); }

  std::span<Byte> challenge_;
  std::span<Byte> numbers_;
  size_t width_;
  unsigned levels_;
};

}  // namespace effs
