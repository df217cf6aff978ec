#pragma once

#include "effs/effs.h"
#include "effs/hash.h"
#include "effs/limbs.h"

namespace effs {

struct PublicKey::State {
  // Validates.
  State(ByteView encoding, Sizes sizes);

  // Writes b, the first kt bits of the hash of this key, every x and the message.
  void challenge(MutableBytes b, ByteView first_x, ByteView later_xs, ByteView message) const;

  Parameters parameters;
  size_t limbs;
  Number n{};
  Number half_n{};  // rounded down: the largest y
  std::vector<uint16_t> v;
  std::vector<uint8_t> encoded;
  Digest digest;
};

}  // namespace effs
