// What both libraries need at their C boundary.
#pragma once

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>
#include <string_view>

#include "base/result.h"

namespace flowsign::core {

// Writes and returns like snprintf.
inline size_t copy_text(std::string_view text, char* output, size_t capacity) {
  if (output != nullptr && capacity > 0) output[text.copy(output, capacity - 1)] = '\0';
  return text.size();
}

inline flowsign_status fail(flowsign_error* error, flowsign_status status, std::string_view text) {
  if (error != nullptr) {
    error->status = status;
    copy_text(text, error->message, sizeof error->message);
  }
  return status;
}

// Runs `body`, which returns a Result<> or a status, and lets no exception out.
template <typename Body>
flowsign_status guard(flowsign_error* error, Body&& body) noexcept {
  try {
    const auto result = body();
    if constexpr (std::is_same_v<decltype(result), const flowsign_status>) {
      return fail(error, result, error != nullptr ? flowsign_status_text(result) : "");
    } else {
      return result ? fail(error, FLOWSIGN_OK, "")
                    : fail(error, result.error().status, result.error().message);
    }
  } catch (const std::bad_alloc&) {
    return fail(error, FLOWSIGN_NO_MEMORY, "out of memory");
  } catch (const std::exception& exception) {
    return fail(error, FLOWSIGN_SYSTEM, exception.what());
  } catch (...) {
    return fail(error, FLOWSIGN_SYSTEM, "a callback threw an exception");
  }
}

inline Error null_argument() {
  return {FLOWSIGN_INVALID, "a required argument is NULL"};
}

// A settings struct starts with its own size and has no padding at its end, so a program built
// against another release gets the defaults for the fields that it does not know.
template <typename Settings>
void init_settings(Settings* settings, size_t size, const Settings& defaults) {
  if (settings == nullptr || size < sizeof settings->size) return;
  std::memset(static_cast<void*>(settings), 0, size);
  std::memcpy(settings, &defaults, std::min(size, sizeof defaults));
  settings->size = size;
}

template <typename Settings>
Result<Settings> read_settings(const Settings* given, Settings defaults) {
  if (given == nullptr) return null_argument();
  if (given->size < sizeof given->size || given->size > sizeof defaults) {
    return Error{FLOWSIGN_INVALID,
                 "settings were not started with their _init function, or come from a newer "
                 "release than this library"};
  }
  std::memcpy(&defaults, given, given->size);
  return defaults;
}

}  // namespace flowsign::core
