#pragma once

#include <flowsign/flow.h>

#include <memory>

#include "base/boundary.h"
#include "wire/packet.h"

namespace flowsign::core {

// What the signer's and the verifier's handles share.
template <typename Core>
struct FlowHandle {
  std::unique_ptr<Core> core;
  bool in_call = false;
  // An exception may have cut a change short, and nothing is signed or accepted on such a state.
  bool broken = false;

  bool failed() const { return broken && !in_call; }
};

// Runs `body` on the handle's core, unless this is a call from one of its own callbacks.
template <typename Core, typename Body>
flowsign_status enter(FlowHandle<Core>* handle, flowsign_error* error, Body&& body) {
  if (handle == nullptr) return fail(error, FLOWSIGN_INVALID, "the handle is NULL");
  if (handle->in_call) return fail(error, FLOWSIGN_INVALID, "called from its own callback");
  if (handle->broken) return fail(error, FLOWSIGN_SYSTEM, "an earlier call failed half way");
  handle->in_call = handle->broken = true;
  const flowsign_status status = guard(error, [&] {
    auto result = body(*handle->core);
    handle->broken = false;
    return result;
  });
  handle->in_call = false;
  return status;
}

// The same for a call that takes the time. Bounding it keeps all arithmetic on it in range.
template <typename Core, typename Body>
flowsign_status enter_at(FlowHandle<Core>* handle, flowsign_time now, flowsign_error* error,
                         Body&& body) {
  const auto in_range = [](Nanos time) { return time >= 0 && time < kEndOfTime; };
  if (!in_range(now.monotonic_ns) || !in_range(now.wall_ns)) {
    return fail(error, FLOWSIGN_INVALID, "a clock reads before 1970 or after 2109");
  }
  return enter(handle, error, body);
}

template <typename Core>
flowsign_status drive(FlowHandle<Core>* handle, void (Core::*step)(flowsign_time),
                      flowsign_time now) {
  return enter_at(handle, now, nullptr, [&](Core& self) {
    (self.*step)(now);
    return FLOWSIGN_OK;
  });
}

inline bool is_readable(const flowsign_datagram* datagrams, size_t count) {
  if (datagrams == nullptr) return count == 0;
  return std::all_of(datagrams, datagrams + count, [](const flowsign_datagram& datagram) {
    return datagram.data != nullptr || datagram.size == 0;
  });
}

template <typename Value, size_t Size>
Value entry_or_zero(const std::array<Value, Size>& table, size_t index) {
  return index < Size ? table[index] : Value{};
}

}  // namespace flowsign::core
