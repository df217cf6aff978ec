#pragma once

#include "bench/harness/suite.h"

namespace flowsign::bench {

Table hash_kernel_table();

}  // namespace flowsign::bench
