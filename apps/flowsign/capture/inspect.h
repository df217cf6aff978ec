#pragma once

#include "capture/reader.h"

namespace flowsign::tool {

struct InspectOptions {
  CaptureSource source;
  uint32_t frame = 0;  // 0: the whole capture
};

int run_inspect(const InspectOptions& options);

}  // namespace flowsign::tool
