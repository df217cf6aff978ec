#pragma once

#include <flowsign/base.h>

#include <cstdint>

namespace flowsign::core {

using Nanos = int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kNever = FLOWSIGN_NEVER;

}  // namespace flowsign::core
