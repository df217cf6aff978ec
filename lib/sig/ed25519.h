#pragma once

#include "sig/scheme.h"

namespace flowsign::core {

extern const Scheme kEd25519;

// `seed` is the 32-byte private key of RFC 8032.
SecretKeyRef ed25519_from_seed(ByteView seed);

}  // namespace flowsign::core
