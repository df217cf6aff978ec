#pragma once

#include <memory>

#include "base/bytes.h"

namespace flowsign::core {

// Call before using libsodium. Cheap after the first time, and safe on any thread.
void require_sodium();

// Zeroed at first, locked where the system allows, kept out of core dumps, wiped when freed.
class SecretBytes {
 public:
  SecretBytes() = default;
  explicit SecretBytes(size_t size);
  static SecretBytes copy_of(ByteView source);

  uint8_t* data() { return data_.get(); }
  const uint8_t* data() const { return data_.get(); }
  size_t size() const { return data_ ? size_ : 0; }
  MutableBytes bytes() { return {data(), size()}; }
  ByteView view() const { return {data(), size()}; }

 private:
  struct Wipe {
    void operator()(uint8_t* data) const;
  };
  std::unique_ptr<uint8_t, Wipe> data_;
  size_t size_ = 0;
};

}  // namespace flowsign::core
