#pragma once

#include "effs/hash.h"
#include "effs/tables.h"

namespace effs {

// Everything secret but the tables.
struct Factors {
  Field p;
  Field q;         // q < p
  Half q_inverse;  // modulo p, in Montgomery form
  Digest nonce_key;
};

struct SecretKey::State {
  State(const Parameters& parameters, ByteView p_and_q, const KeyOptions& options);

  Secret<Factors> factors;
  PublicKey public_key;
  Tables tables_p;
  Tables tables_q;
};

}  // namespace effs
