#include "sig/scheme.h"

#include <sodium.h>

#include "base/writer.h"
#include "sig/ecdsa.h"
#include "sig/ed25519.h"
#include "sig/effs.h"
#include "sig/forward/scheduled.h"
#include "sig/rsa.h"

namespace flowsign::core {

const Scheme* find_scheme(std::string_view name) {
  for (const Scheme* scheme : {&kEd25519, &kEffs, &kRsa, &kEcdsa, &kForwardSecure}) {
    if (scheme->name == name) return scheme;
  }
  return nullptr;
}

Digest hash_material(std::string_view label, std::string_view scheme, ByteView material) {
  Bytes head;
  Writer::appending(head).short_text(label).short_text(scheme);
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  crypto_hash_sha256_update(&state, head.data(), head.size());
  crypto_hash_sha256_update(&state, material.data(), material.size());
  Digest digest;
  crypto_hash_sha256_final(&state, digest.data());  // wipes the state
  return digest;
}

}  // namespace flowsign::core
