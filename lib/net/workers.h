#pragma once

#include <memory>

#include "net/events.h"

namespace flowsign::net {

// Runs the core's jobs on libuv's pool. The core bounds how many are under way. Those still
// running when this is destroyed end by themselves, with no callback.
class Workers {
 public:
  Workers(uv_loop_s* loop, Callback on_done);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  void submit(flowsign_job* job);
  bool idle() const;
  // Whether any job has ended since the last call.
  bool collect();

 private:
  struct Request;
  struct Shared;

  uv_loop_s* loop_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace flowsign::net
