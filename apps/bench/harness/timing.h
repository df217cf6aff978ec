// Timing that holds on a shared machine. Cases take turns in short rounds and each keeps its best,
// so a ratio between two cases of one call is steady even when the times are not.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace flowsign::bench {

struct Case {
  std::string name;
  std::function<void()> run;
  size_t items = 1;  // packets, signatures, ... that one call of `run` handles
  // Optional and untimed, before every call of `run`, which should then take 20 µs or more.
  std::function<void()> prepare;
};

// Nanoseconds an item, by the name of the case.
using Timings = std::map<std::string, double>;

// Runs rounds until `budget` is spent, and at least three.
Timings time_cases(const std::vector<Case>& cases,
                   std::chrono::milliseconds budget = std::chrono::seconds(1));

// The unit H: OpenSSL's SHA-256 of one payload, through a reused EVP context.
Case hash_unit(size_t payload_size, std::string name = "H");

// Stops the compiler from dropping the work behind `value`.
template <typename T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

// A benchmark whose work fails measures nothing: this ends the suite with `what` and exit code 1.
void require(bool holds, const char* what);

}  // namespace flowsign::bench
