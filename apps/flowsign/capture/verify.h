#pragma once

#include "capture/capture_verifier.h"
#include "capture/run_files.h"

namespace flowsign::tool {

struct VerifyOptions {
  std::vector<std::string> trust_paths;
  RunPaths paths;
  CaptureVerifying verifying;
};

int run_verify(const VerifyOptions& options);

}  // namespace flowsign::tool
