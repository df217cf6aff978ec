#pragma once

#include "sig/forward/composition.h"
#include "sig/scheme.h"

namespace flowsign::core {

extern const Scheme kEd25519;
inline constexpr Nanos kEd25519CheckTime = 60 * kMicrosecond;

const BaseScheme& ed25519_base();

// `seed` is the 32-byte private key of RFC 8032.
SecretKeyRef ed25519_from_seed(ByteView seed);

}  // namespace flowsign::core
