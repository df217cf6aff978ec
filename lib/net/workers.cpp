#include "net/workers.h"

#include <uv.h>

#include <list>

namespace flowsign::net {

struct Workers::Request {
  uv_work_t work;
  flowsign_job* job;
  std::list<Request>::iterator place;
  std::shared_ptr<Shared> shared;  // set while it runs
};

struct Workers::Shared {
  Callback on_done;
  std::list<Request> running;
  std::list<Request> spare;
  bool ended = false;
  bool abandoned = false;
};

Workers::Workers(uv_loop_s* loop, Callback on_done)
    : loop_(loop), shared_(std::make_shared<Shared>()) {
  shared_->on_done = std::move(on_done);
}

Workers::~Workers() {
  shared_->abandoned = true;
}

void Workers::submit(flowsign_job* job) {
  if (shared_->spare.empty()) shared_->spare.emplace_back();
  const auto place = shared_->spare.begin();
  shared_->running.splice(shared_->running.end(), shared_->spare, place);
  *place = {{}, job, place, shared_};
  place->work.data = &*place;
  const auto run = [](uv_work_t* work) {
    flowsign_job_run(static_cast<Request*>(work->data)->job);
  };
  const auto after = [](uv_work_t* work, int /*status*/) {
    auto* request = static_cast<Request*>(work->data);
    const std::shared_ptr<Shared> shared = std::move(request->shared);
    shared->spare.splice(shared->spare.begin(), shared->running, request->place);
    shared->ended = true;
    if (!shared->abandoned) call_from_loop(shared->on_done);
  };
  uv_queue_work(loop_, &place->work, run, after);
}

bool Workers::idle() const {
  return shared_->running.empty();
}

bool Workers::collect() {
  return std::exchange(shared_->ended, false);
}

}  // namespace flowsign::net
