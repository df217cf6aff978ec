// The iterated sum: a hash tree over the public keys of all periods, whose secret keys grow from a
// tree of seeds of the same shape. A credential is the period's public key and its path.
#pragma once

#include "sig/forward/composition.h"

namespace flowsign::core {

class IteratedSum final : public Composition {
 public:
  IteratedSum(const BaseScheme& base, unsigned depth) : Composition(base), depth_(depth) {}

  uint32_t periods() const override { return 1U << depth_; }
  size_t credential_size(uint32_t /*period*/) const override {
    return base().public_size() + depth_ * sizeof(Digest);
  }

  PeriodStateRef generate(const Seed& seed) const override;
  std::optional<Claim> read(uint32_t period, ByteView credential) const override;

  // From what a state saved. Null if it has another shape.
  PeriodStateRef restore(ByteView saved) const;

 private:
  unsigned depth_;
};

}  // namespace flowsign::core
