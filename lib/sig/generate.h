#pragma once

#include <flowsign/keys.h>

#include "sig/key.h"

namespace flowsign::core {

inline flowsign_key_settings default_key_settings() {
  return {.size = sizeof(flowsign_key_settings), .scheme = FLOWSIGN_ED25519};
}

Result<SecretKeyRef> generate_key(const flowsign_key_settings& settings);

}  // namespace flowsign::core
