// SHA-256 of many messages at once. Nothing here allocates or keeps state.
#pragma once

#include "base/bytes.h"

namespace flowsign::core {

// The message is head ‖ body, so a payload is hashed where it lies. Either may be any length.
struct HashInput {
  ByteView head;
  ByteView body;
};

// A message of at most 55 bytes with SHA-256's padding in place: one compression.
struct alignas(16) PaddedBlock {
  static constexpr size_t kCapacity = 55;

  // Pads for a message of `size` bytes, which the caller then writes at the front.
  explicit constexpr PaddedBlock(size_t size = kCapacity) {
    bytes[size] = 0x80;
    bytes[62] = static_cast<uint8_t>(size * 8 >> 8);
    bytes[63] = static_cast<uint8_t>(size * 8);
  }

  std::array<uint8_t, 64> bytes{};
};

// Each function writes one digest for each input.
struct HashKernel {
  const char* name;
  void (*hash_many)(std::span<const HashInput> inputs, Digest* digests);
  void (*hash_blocks)(std::span<const PaddedBlock> blocks, Digest* digests);
};

// The kernels that this processor can run, the one to use first. The last is OpenSSL.
std::span<const HashKernel> hash_kernels();

inline const HashKernel& best_hash_kernel() {
  return hash_kernels().front();
}

inline Digest sha256(ByteView head, ByteView body = {}) {
  const HashInput input{head, body};
  Digest digest;
  best_hash_kernel().hash_many({&input, 1}, &digest);
  return digest;
}

}  // namespace flowsign::core
