#pragma once

#include "sig/key_line.h"

namespace flowsign::core {

// One block, from its BEGIN to its END.
Result<KeyMaterial> read_pem(std::string_view block, Half half);

}  // namespace flowsign::core
