#include "net/events.h"

#include <sys/timerfd.h>
#include <unistd.h>
#include <uv.h>

#include <memory>
#include <stdexcept>

#include "base/boundary.h"

namespace flowsign::net {

void call_from_loop(const Callback& callback) noexcept {
  core::guard(nullptr, [&] {
    callback();
    return FLOWSIGN_OK;
  });
}

struct Watch::Handle {
  void start() {
    uv_poll_start(&poll, events, [](uv_poll_t* ready, int status, int /*events*/) {
      auto* handle = static_cast<Handle*>(ready->data);
      // libuv stops at POLLERR. The callback's next read or write takes the error away.
      if (status < 0) handle->start();
      call_from_loop(handle->on_ready);
    });
  }

  uv_poll_t poll;
  int events;
  Callback on_ready;
};

Watch::Watch(uv_loop_s* loop, Descriptor descriptor, Event event, Callback on_ready)
    : descriptor_(std::move(descriptor)) {
  auto handle = std::make_unique<Handle>();
  handle->events = event == kReadable ? UV_READABLE : UV_WRITABLE;
  handle->on_ready = std::move(on_ready);
  if (const int code = uv_poll_init(loop, &handle->poll, fd()); code != 0) {
    throw std::runtime_error(std::string("cannot watch a descriptor: ") + uv_strerror(code));
  }
  handle_ = handle.release();
  handle_->poll.data = handle_;
}

Watch::~Watch() {
  uv_close(reinterpret_cast<uv_handle_t*>(&handle_->poll),
           [](uv_handle_t* closed) { delete static_cast<Handle*>(closed->data); });
}

void Watch::enable(bool enabled) {
  if (std::exchange(enabled_, enabled) == enabled) return;
  if (enabled) {
    handle_->start();
  } else {
    uv_poll_stop(&handle_->poll);
  }
}

Timer::Timer(uv_loop_s* loop, Callback on_time)
    : watch_(loop, require_descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)),
             Watch::kReadable, [this, on_time = std::move(on_time)] {
               uint64_t expirations = 0;
               if (read(watch_.fd(), &expirations, sizeof expirations) < 0) return;
               armed_ = kNever;
               on_time();
             }) {
  watch_.enable(true);
}

void Timer::wake_by(Nanos deadline) {
  deadline = std::max<Nanos>(deadline, 1);  // zero would disarm it
  if (deadline >= armed_) return;
  armed_ = deadline;
  itimerspec when{};
  when.it_value = {deadline / core::kSecond, deadline % core::kSecond};
  timerfd_settime(watch_.fd(), TFD_TIMER_ABSTIME, &when, nullptr);
}

void Timer::stop() {
  watch_.enable(false);
}

}  // namespace flowsign::net
