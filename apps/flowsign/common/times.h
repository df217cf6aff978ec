// Durations and instants as users write them. Both are nanoseconds inside.
#pragma once

#include <flowsign/base.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace flowsign::tool {

inline constexpr int64_t kMicrosecond = 1'000;
inline constexpr int64_t kMillisecond = 1'000 * kMicrosecond;
inline constexpr int64_t kSecond = 1'000 * kMillisecond;
inline constexpr int64_t kMinute = 60 * kSecond;
inline constexpr int64_t kHour = 60 * kMinute;
inline constexpr int64_t kDay = 24 * kHour;
inline constexpr int64_t kYear = 365 * kDay;

flowsign_time read_clocks();

// "250us", "1.5s", "30d" or "0"; "off" is FLOWSIGN_NEVER. Throws Failure.
int64_t parse_duration(std::string_view text);
// At most four significant digits, in a form that parse_duration reads.
std::string format_duration(int64_t duration_ns);

// RFC 3339, or a date alone for its first instant in UTC. Throws Failure.
int64_t parse_time(std::string_view text);
// RFC 3339 in UTC, with milliseconds unless they are zero; FLOWSIGN_NEVER is "never".
std::string format_time(int64_t wall_ns);

}  // namespace flowsign::tool
