#pragma once

#include <vector>

#include "net/events.h"

namespace flowsign::net {

// Lines for the application. They wait for the loop, so that its callback never runs in the middle
// of something.
class Notices {
 public:
  using Listener = void (*)(void* user, flowsign_severity severity, const char* text);

  explicit Notices(Timer& timer) : timer_(timer) {}

  void inform(std::string_view text) { add(FLOWSIGN_INFO, text); }
  void warn(std::string_view text) { add(FLOWSIGN_WARNING, text); }

  void tell(Listener listener, void* user) {
    for (const auto& [severity, text] : std::exchange(waiting_, {})) {
      if (listener != nullptr) listener(user, severity, text.c_str());
    }
  }

 private:
  void add(flowsign_severity severity, std::string_view text) {
    waiting_.emplace_back(severity, printable(text));
    timer_.wake_soon();
  }

  Timer& timer_;
  std::vector<std::pair<flowsign_severity, std::string>> waiting_;
};

// A trouble that is told once however often it shows, until it has stayed away for a while.
class Fault {
 public:
  // True when it starts.
  bool raise(Nanos now) {
    last_seen_ = now;
    return !std::exchange(active_, true);
  }

  // True when it ends.
  bool settle(Nanos now) {
    return now - last_seen_ >= core::kFaultHold && std::exchange(active_, false);
  }

 private:
  Nanos last_seen_ = 0;
  bool active_ = false;
};

}  // namespace flowsign::net
