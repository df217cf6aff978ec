#include "sig/dates.h"

#include <array>
#include <ctime>
#include <utility>

#include "base/limits/keys.h"

namespace flowsign::core {

std::optional<Nanos> parse_date(std::string_view text) {
  const std::string terminated(text);
  for (const char* format : {"%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M%z"}) {
    std::tm fields{};
    if (strptime(terminated.c_str(), format, &fields) != terminated.c_str() + text.size()) continue;
    const int day = fields.tm_mday;
    const auto zone = fields.tm_gmtoff;
    const int64_t seconds = timegm(&fields) - zone;
    // timegm moves 30 February into March.
    if (fields.tm_mday != day || seconds < 0 || seconds >= kLastDate / kSecond) break;
    return seconds * kSecond;
  }
  return std::nullopt;
}

std::string format_date(Nanos time) {
  const std::time_t seconds = time / kSecond;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 32> text;
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

std::string format_span(Nanos span) {
  static constexpr std::array<std::pair<int64_t, const char*>, 4> kUnits{
      {{365 * 86'400, " years"}, {86'400, " days"}, {3600, " hours"}, {60, " minutes"}}};
  const int64_t seconds = span / kSecond;
  for (const auto& [length, name] : kUnits) {
    if (seconds >= 2 * length) return std::to_string(seconds / length) + name;
  }
  return std::to_string(seconds) + (seconds == 1 ? " second" : " seconds");
}

}  // namespace flowsign::core
