#pragma once

#include <flowsign/base.h>

#include <string>

namespace flowsign::tool {

struct EvolveOptions {
  std::string path;
  int64_t to_ns = FLOWSIGN_NEVER;  // or now
  bool force = false;
};

int run_evolve(const EvolveOptions& options);

}  // namespace flowsign::tool
