#include "bench/harness/timing.h"

#include <alloca.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace flowsign::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

// Long beside a reading of the clock, and short beside the scheduler's time slice.
constexpr Nanoseconds kTurn = std::chrono::microseconds(500);
constexpr size_t kFewestRounds = 3;

[[gnu::noinline]] Nanoseconds time_calls(const Case& timed, size_t calls) {
  if (timed.prepare) timed.prepare();
  const auto start = Clock::now();
  for (size_t i = 0; i < calls; ++i) timed.run();
  return Clock::now() - start;
}

// At a few places of the stack within a page, libsodium runs up to 40% slower. Moving it each round
// keeps one unlucky start from deciding a ratio.
[[gnu::noinline]] Nanoseconds time_on_moved_stack(const Case& timed, size_t calls, size_t round) {
  constexpr size_t kPlaces = 4;
  volatile char* const gap = static_cast<char*>(alloca(1 + round % kPlaces * 1040));
  const Nanoseconds time = time_calls(timed, calls);
  *gap = 0;  // keeps the gap in place until here
  return time;
}

// Also warms the case up.
size_t calls_per_turn(const Case& timed) {
  size_t calls = 1;
  while (time_calls(timed, calls) < kTurn && !timed.prepare) calls *= 2;
  return calls;
}

}  // namespace

Timings time_cases(const std::vector<Case>& cases, std::chrono::milliseconds budget) {
  const auto end = Clock::now() + budget;
  Timings best;
  std::vector<size_t> calls;
  for (const Case& timed : cases) {
    require(best.emplace(timed.name, Nanoseconds::max().count()).second, "two cases share a name");
    calls.push_back(calls_per_turn(timed));
  }
  for (size_t round = 0; round < kFewestRounds || Clock::now() < end; ++round) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const auto items = static_cast<double>(calls[i] * cases[i].items);
      double& time = best[cases[i].name];
      time = std::min(time, time_on_moved_stack(cases[i], calls[i], round).count() / items);
    }
  }
  return best;
}

Case hash_unit(size_t payload_size, std::string name) {
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1,
          "OpenSSL has no SHA-256");
  return {std::move(name), [context, payload = std::vector<uint8_t>(payload_size, 0x47)] {
            std::array<uint8_t, 32> digest{};
            // With no algorithm named, OpenSSL keeps the one that it has already fetched.
            EVP_DigestInit_ex(context.get(), nullptr, nullptr);
            EVP_DigestUpdate(context.get(), payload.data(), payload.size());
            EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
          }};
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

}  // namespace flowsign::bench
