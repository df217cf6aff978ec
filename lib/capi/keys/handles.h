#pragma once

#include <flowsign/keys.h>

#include "sig/key.h"
#include "sig/trust.h"

struct flowsign_secret_key {
  flowsign::core::SecretKeyRef key;
};

struct flowsign_public_key {
  flowsign::core::PublicKeyRef key;
};

struct flowsign_trust {
  flowsign::core::TrustList keys;
};

namespace flowsign::core {

inline flowsign_key_period to_c(KeyPeriod period) {
  return {period.begin, period.end};
}

}  // namespace flowsign::core
