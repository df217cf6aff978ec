#pragma once

#include "sig/forward/composition.h"

namespace flowsign::bench {

// Keys from seeds, for measuring only. RSA has 2048 bits.
const core::BaseScheme& rsa_base();
const core::BaseScheme& ecdsa_base();

}  // namespace flowsign::bench
