#pragma once

#include <stdexcept>

namespace flowsign::tool {

inline constexpr int kExitNotAuthentic = 1;
inline constexpr int kExitFailure = 2;

// Bad usage, file or socket. The message names the cause and the fix; main prints it.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace flowsign::tool
