#pragma once

#include "sig/scheme.h"

namespace flowsign::core {

extern const Scheme kEffs;

}  // namespace flowsign::core
