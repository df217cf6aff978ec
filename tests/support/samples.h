#pragma once

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "base/bytes.h"

namespace flowsign::core::testing {

// A file under tests/vectors.
inline Bytes read_sample(const std::string& name) {
  const char* folder = std::getenv("FLOWSIGN_VECTORS");
  std::ifstream file(std::string(folder != nullptr ? folder : "tests/vectors") + "/" + name,
                     std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + name + ": set FLOWSIGN_VECTORS");
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace flowsign::core::testing
