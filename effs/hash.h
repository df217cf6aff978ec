#pragma once

#include <sodium.h>

#include <array>
#include <initializer_list>

#include "effs/effs.h"

namespace effs {

using Digest = std::array<uint8_t, 32>;

// BLAKE2b's personalisation, which keeps the uses of the hash apart at no cost.
using Label = std::array<uint8_t, crypto_generichash_blake2b_PERSONALBYTES>;
inline constexpr Label kPublicKeyLabel{"eFFS1 public"};
inline constexpr Label kChallengeLabel{"eFFS1 challenge"};
inline constexpr Label kPrimeLabel{"eFFS1 primes"};
inline constexpr Label kNonceKeyLabel{"eFFS1 nonce key"};
inline constexpr Label kNonceLabel{"eFFS1 nonce"};

// BLAKE2b-256 of the parts in order.
inline Digest hash(const Label& label, std::initializer_list<ByteView> parts) {
  Digest digest;
  crypto_generichash_blake2b_state state;
  crypto_generichash_blake2b_init_salt_personal(&state, nullptr, 0, digest.size(), nullptr,
                                                label.data());
  for (const ByteView part : parts) {
    crypto_generichash_blake2b_update(&state, part.data(), part.size());
  }
  crypto_generichash_blake2b_final(&state, digest.data(), digest.size());
  return digest;
}

// The ChaCha20 stream of `key` under the nonce `index`.
inline void expand(MutableBytes output, const Digest& key, uint64_t index) {
  crypto_stream_chacha20(output.data(), output.size(), reinterpret_cast<const uint8_t*>(&index),
                         key.data());
}

}  // namespace effs
