// The kernels behind sha256.h. Each file of lanes is compiled with its own instruction set, so
// only dispatch.cpp, which asks the processor first, may use them.
#pragma once

#include "hash/sha256.h"

namespace flowsign::core {

extern const HashKernel kOpenSslKernel;
extern const HashKernel kAvx512Kernel;  // x86-64 only; it needs SHA-NI too
extern const HashKernel kShaNiKernel;   // x86-64 only
extern const HashKernel kArmv8Kernel;   // arm64 only

}  // namespace flowsign::core
