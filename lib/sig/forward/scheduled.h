// The forward-secure keys that are stored: the iterated sum over Ed25519, with periods of
// wall-clock time. Of the four compositions it has the shortest signature and the cheapest check.
#pragma once

#include "sig/scheme.h"

namespace flowsign::core {

extern const Scheme kForwardSecure;

}  // namespace flowsign::core
