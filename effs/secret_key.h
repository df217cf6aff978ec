#pragma once

#include <atomic>

#include "effs/public_key.h"
#include "effs/tables.h"

namespace effs {

struct Factors {
  Field p;
  Field q;           // q < p
  Element weights;   // 1/q modulo p and 1/p modulo q, which Ring::join() needs
  Digest nonce_key;  // new each time that the key is made or parsed
};

struct SecretKey::State {
  State(const Parameters& parameters, ByteView p_and_q, const KeyOptions& options);

  Secret<Factors> factors;
  PublicKey public_key;
  Secret<Ring> ring;
  Tables tables;
  std::unique_ptr<const Squarer> vector_squarer;  // for the self-check; may be null
  mutable std::atomic<Limb> signatures = 0;
};

}  // namespace effs
