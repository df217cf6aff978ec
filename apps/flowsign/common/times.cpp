#include "common/times.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <ctime>
#include <optional>

#include "common/failure.h"
#include "common/text.h"

namespace flowsign::tool {
namespace {

struct Unit {
  std::string_view name;
  int64_t ns;
};

// Largest first. Of two spellings, the first is printed.
constexpr std::array<Unit, 10> kUnits{{{"y", kYear},
                                       {"d", kDay},
                                       {"h", kHour},
                                       {"min", kMinute},
                                       {"m", kMinute},
                                       {"s", kSecond},
                                       {"ms", kMillisecond},
                                       {"us", kMicrosecond},
                                       {"µs", kMicrosecond},
                                       {"ns", 1}}};

// Both keep sums of a time and a duration well inside 64 bits.
constexpr int64_t kLongestDuration = 100 * kYear;
constexpr int kLastYear = 2150;

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// In `shape`, 0 stands for any digit.
bool starts_like(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text.substr(0, shape.size()), shape, [](char c, char want) {
    return want == '0' ? is_digit(c) : c == want;
  });
}

int two_digits(std::string_view text, size_t at) {
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

std::optional<int64_t> parse_date(std::string_view text) {
  if (!starts_like(text, "0000-00-00")) return std::nullopt;
  const int year = two_digits(text, 0) * 100 + two_digits(text, 2);
  const auto date = std::chrono::year(year) / two_digits(text, 5) / two_digits(text, 8);
  if (!date.ok() || year < 1970 || year > kLastYear) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

std::optional<int64_t> parse_hours_and_minutes(std::string_view text) {
  if (!starts_like(text, "00:00") || two_digits(text, 0) > 23 || two_digits(text, 3) > 59) {
    return std::nullopt;
  }
  return two_digits(text, 0) * kHour + two_digits(text, 3) * kMinute;
}

std::optional<int64_t> parse_zone(std::string_view text) {
  if (text == "Z" || text == "z") return 0;
  if (text.size() != 6 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const auto offset = parse_hours_and_minutes(text.substr(1));
  if (!offset) return std::nullopt;
  return text[0] == '+' ? *offset : -*offset;
}

// "T14:30:00.25+01:00", as nanoseconds after the day's start in UTC.
std::optional<int64_t> parse_time_of_day(std::string_view text) {
  if (text.find_first_of("Tt ") != 0) return std::nullopt;
  text.remove_prefix(1);
  const auto minutes = parse_hours_and_minutes(text);
  if (!minutes || !starts_like(text, "00:00:00") || two_digits(text, 6) > 60) return std::nullopt;
  int64_t ns = *minutes + two_digits(text, 6) * kSecond;
  text.remove_prefix(8);
  if (starts_like(text, ".0")) {
    text.remove_prefix(1);
    for (int64_t weight = kSecond / 10; starts_like(text, "0"); weight /= 10) {
      ns += (text[0] - '0') * weight;
      text.remove_prefix(1);
    }
  }
  const auto zone = parse_zone(text);
  if (!zone) return std::nullopt;
  return ns - *zone;
}

}  // namespace

flowsign_time read_clocks() {
  return {read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_REALTIME)};
}

int64_t parse_duration(std::string_view text) {
  if (text == "off") return FLOWSIGN_NEVER;
  if (text == "0") return 0;
  double count = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  const auto* unit = std::ranges::find(kUnits, std::string_view(rest, text.end()), &Unit::name);
  if (error != std::errc() || !is_digit(text[0]) || unit == kUnits.end()) {
    throw Failure(quote(text) +
                  " is not a duration: write a number and a unit (ns, us, ms, s, min, h, d, y), "
                  "such as 5ms");
  }
  const double ns = count * static_cast<double>(unit->ns);
  if (ns > static_cast<double>(kLongestDuration)) {
    throw Failure(quote(text) + " is too long: the most is " + format_duration(kLongestDuration));
  }
  return std::llround(ns);
}

std::string format_duration(int64_t duration_ns) {
  if (duration_ns == FLOWSIGN_NEVER) return "off";
  const auto ns = static_cast<double>(duration_ns);
  for (const Unit& unit : kUnits) {
    const double count = ns / static_cast<double>(unit.ns);
    if (std::abs(count) >= 1) return fmt::format("{:.4g}{}", count, unit.name);
  }
  return "0";
}

int64_t parse_time(std::string_view text) {
  constexpr size_t kDateSize = 10;
  if (const auto date = parse_date(text)) {
    if (text.size() == kDateSize) return *date;
    if (const auto time = parse_time_of_day(text.substr(kDateSize))) return *date + *time;
  }
  throw Failure(
      fmt::format("{} is not a time between 1970 and {}: write 2030-01-31, 2030-01-31T14:30:00Z or "
                  "2030-01-31T15:30:00+01:00",
                  quote(text), kLastYear));
}

std::string format_time(int64_t wall_ns) {
  if (wall_ns == FLOWSIGN_NEVER) return "never";
  const auto time =
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::nanoseconds(wall_ns));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const auto milliseconds = (time - seconds).count();
  const time_t epoch_seconds = seconds.count();
  tm utc{};
  gmtime_r(&epoch_seconds, &utc);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                     milliseconds == 0 ? "" : fmt::format(".{:03}", milliseconds));
}

}  // namespace flowsign::tool
