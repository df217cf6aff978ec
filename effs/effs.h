// eFFS: the Feige–Fiat–Shamir signature scheme with the extensions of Wong and Lam.
// docs/effs.md is the specification. eFFS is not a standard.
//
// Keys are cheap to copy, and any number of threads may use one at once. Making a
// key throws Error or std::bad_alloc. Signing and verifying neither throw nor allocate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace effs {

using ByteView = std::span<const uint8_t>;
using MutableBytes = std::span<uint8_t>;

// Says what is wrong with the parameters or the key. It never quotes a secret.
struct Error : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

inline constexpr unsigned kMaxModulusBits = 4096;
inline constexpr unsigned kMinChallengeBits = 128;
inline constexpr unsigned kMaxChallengeBits = 256;
inline constexpr unsigned kMaxLevels = 16;
inline constexpr unsigned kMaxTableBits = 16;
inline constexpr size_t kMaxTableBytes = size_t{256} << 20;
inline constexpr size_t kSeedSize = 32;

enum class Sizes {
  kSecure,         // 2048, 3072 or 4096 bits, and 128 <= kt <= 256
  kAnyForTesting,  // any multiple of 16 bits up to 4096, and kt <= 256
};

struct Parameters {
  unsigned modulus_bits = 2048;
  unsigned k = 128;  // secrets, and challenge bits for each level
  unsigned t = 1;    // levels

  // Throws Error unless a key may have these parameters.
  void validate(Sizes sizes = Sizes::kSecure) const;

  size_t modulus_size() const { return modulus_bits / 8; }
  size_t challenge_size() const { return (k * t + 7) / 8; }
  size_t signature_size() const { return challenge_size() + (2 * t - 1) * modulus_size(); }
  // Roughly log2 of the work to forge what passes at `level`: guessing bits or factoring.
  unsigned strength_bits(unsigned level) const;

  bool operator==(const Parameters&) const = default;
};

class PublicKey {
 public:
  // Takes tens of microseconds. Each key has one encoding.
  static PublicKey parse(ByteView encoded, Sizes sizes = Sizes::kSecure);
  ByteView encoded() const;
  const Parameters& parameters() const;

  // Checks levels 1 to `level`, which must be from 1 to t. At t, no bit can change.
  [[nodiscard]] bool verify(ByteView message, ByteView signature, unsigned level) const;
  [[nodiscard]] bool verify(ByteView message, ByteView signature) const {
    return verify(message, signature, parameters().t);
  }
  // For these very bytes, which passed at level `from`: checks the levels above it, up to `to`.
  // False means unconfirmed rather than forged, since anyone can alter a level that went unread.
  [[nodiscard]] bool raise(ByteView signature, unsigned from, unsigned to) const;

  struct State;
  // For the signer.
  const State& state() const { return *state_; }

 private:
  explicit PublicKey(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

// The most that signing may use. Where the processor or the size lacks one, the one before serves.
enum class Arithmetic {
  kPortable,  // GMP alone
  kScalar,    // MULX and ADX
  kVector,    // AVX-512 IFMA
};

struct KeyOptions {
  // The tables hold the product of every subset of each w secrets. One more bit nearly doubles
  // their memory and saves a few multiplications. It changes neither the key nor its signatures.
  unsigned table_bits = 11;
  Sizes sizes = Sizes::kSecure;
  Arithmetic arithmetic = Arithmetic::kVector;
};

// Lives in locked memory, which is wiped when the last copy goes. Making one, even by parsing,
// takes 2k modular exponentiations: a fraction of a second.
class SecretKey {
 public:
  static SecretKey generate(const Parameters& parameters = {}, const KeyOptions& options = {});
  // The same seed and parameters give the same key, in every version.
  static SecretKey from_seed(std::span<const uint8_t, kSeedSize> seed,
                             const Parameters& parameters = {}, const KeyOptions& options = {});
  static SecretKey parse(ByteView encoded, const KeyOptions& options = {});

  size_t encoded_size() const;
  // `output` is encoded_size() bytes, and the caller's to wipe.
  void encode(MutableBytes output) const;

  const PublicKey& public_key() const;
  size_t table_products() const;
  size_t table_bytes() const;

  // `signature` is signature_size() bytes. Each signature is verified before it is released;
  // after a fault, the result is false and the bytes are zero. `message` must not change meanwhile.
  [[nodiscard]] bool sign(ByteView message, MutableBytes signature) const;

  struct State;
  // For tests that inject faults.
  const State& state() const { return *state_; }

 private:
  explicit SecretKey(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace effs
