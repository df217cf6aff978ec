// Seeds form one-way trees: a seed gives all that lies below it, and nothing above or beside it.
#pragma once

#include "base/bytes.h"

namespace flowsign::core {

inline constexpr size_t kSeedSize = 32;

// Short-lived, and wiped when it goes. Seeds that last are kept in SecretBytes.
class Seed {
 public:
  explicit Seed(ByteView bytes);
  static Seed random();
  Seed(const Seed&) = default;
  Seed& operator=(const Seed&) = default;
  ~Seed();

  Seed left() const { return child(0); }
  Seed right() const { return child(1); }
  ByteView view() const { return bytes_; }

 private:
  Seed() = default;
  Seed child(uint8_t side) const;

  std::array<uint8_t, kSeedSize> bytes_{};
};

}  // namespace flowsign::core
