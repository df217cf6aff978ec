#pragma once

#include "proof/recorded_log.h"

namespace flowsign::tool {

struct CompareOptions {
  RecordingOptions recording;
  std::array<std::string, 2> inputs;
  std::string output;  // empty writes nothing
};

int run_compare(const CompareOptions& options);

}  // namespace flowsign::tool
