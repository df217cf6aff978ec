#pragma once

#include "effs/effs.h"
#include "effs/hash.h"
#include "effs/limbs.h"

namespace effs {

// The arithmetic of checking one level.
class Squarer {
 public:
  virtual ~Squarer() = default;
  // z = y² · picked mod n, for y below n and a product of some of the key's v.
  virtual void square_and_multiply(Number& z, const Number& y,
                                   std::span<const Limb> picked) const = 0;
};

// Its own arithmetic is GMP's, so that a signature from outside meets no other.
struct PublicKey::State final : Squarer {
  // Validates.
  State(ByteView encoding, Sizes sizes);

  // Writes b, the first kt bits of the hash of this key, every x and the message.
  void challenge(MutableBytes b, ByteView first_x, ByteView later_xs, ByteView message) const;
  bool verify(ByteView message, ByteView signature, unsigned level, const Squarer& squarer) const;
  void square_and_multiply(Number& z, const Number& y, std::span<const Limb> picked) const override;

  Parameters parameters;
  size_t limbs;
  Number n{};
  Number half_n{};  // rounded down: the largest y
  std::vector<uint16_t> v;
  std::vector<uint8_t> encoded;
  Digest digest;
};

}  // namespace effs
