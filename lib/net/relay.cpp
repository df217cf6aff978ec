#include "net/relay.h"

namespace flowsign::net {

Relay::Relay(uv_loop_s* loop)
    : timer_(loop, [this] { on_timer(); }),
      notices_(timer_),
      workers_(loop, [this] { step(); }),
      loop_(loop),
      review_timer_(loop, [this] { on_review(); }) {}

Result<> Relay::open(const RelaySettings& settings) {
  settings_ = settings;
  timer_.wake_soon();
  review_timer_.wake_by(monotonic_now() + core::kReviewInterval);
  const auto on_readable = [this](size_t input) {
    if (running() && batch_.empty()) read(input);
    step();
  };
  return paths_.open({loop_, notices_, settings.sockets}, settings.inputs, settings.outputs,
                     on_readable, [this] { step(); });
}

void Relay::finish() {
  if (!running()) return;
  stage_ = Stage::kEmptyingInputs;
  timer_.wake_soon();
}

void Relay::read(size_t input) {
  paths_.inputs()[input]->read(batch_, monotonic_now());
  if (!batch_.empty()) take(input, time_now());
}

void Relay::step() {
  if (finished()) return;
  Nanos deadline = work(time_now());
  if (!running()) {
    advance_finish();
    deadline = finished() ? 0 : work(time_now());
  }
  paths_.listen(running() && batch_.empty());
  timer_.wake_by(deadline);
}

void Relay::check(flowsign_status status) {
  if (status != FLOWSIGN_OK && core_fault_.raise(monotonic_now())) {
    notices_.warn(std::string("datagrams are being dropped: ") + flowsign_status_text(status));
  }
}

void Relay::on_timer() {
  step();
  notices_.tell(settings_.notice, settings_.user);
  if (!finished()) {
    resume_application();
    return;
  }
  timer_.stop();
  if (settings_.finished != nullptr) settings_.finished(settings_.user);
}

void Relay::on_review() {
  const flowsign_time now = time_now();
  review_timer_.wake_by(now.monotonic_ns + core::kReviewInterval);
  paths_.review(now.monotonic_ns);
  review(now);
  core_fault_.settle(now.monotonic_ns);
  step();
}

void Relay::advance_finish() {
  if (stage_ == Stage::kEmptyingInputs && empty_inputs()) stage_ = Stage::kDraining;
  if (stage_ == Stage::kDraining && drain(time_now()) && workers_.idle()) {
    stage_ = Stage::kEmptyingOutputs;
  }
  if (stage_ == Stage::kEmptyingOutputs && outputs_are_done()) {
    review(time_now());
    review_timer_.stop();
    paths_.close();
    stage_ = Stage::kFinished;
  }
}

// Reads no more than a socket can have held, so a flow that goes on cannot put off the end.
bool Relay::empty_inputs() {
  constexpr size_t kLeastCharged = 256;  // by the kernel, for a datagram of any size
  while (batch_.empty() && emptied_inputs_ < paths_.inputs().size()) {
    const Input& input = *paths_.inputs()[emptied_inputs_];
    const uint64_t bytes_before = input.count(FLOWSIGN_PATH_BYTES);
    read(emptied_inputs_);
    emptied_bytes_ += std::max<size_t>(input.count(FLOWSIGN_PATH_BYTES) - bytes_before,
                                       kLeastCharged * core::kBatchDatagrams);
    if (!batch_.left_backlog() || emptied_bytes_ > input.buffer_bytes()) {
      ++emptied_inputs_;
      emptied_bytes_ = 0;
    }
  }
  return batch_.empty();
}

bool Relay::outputs_are_done() {
  const Nanos now = monotonic_now();
  const uint64_t sent = paths_.datagrams_sent();
  if (std::exchange(last_sent_, sent) != sent || give_up_at_ == kNever) {
    give_up_at_ = now + core::kFinishPatience;
  }
  if (paths_.backlogged_outputs() == 0) return true;
  if (now < give_up_at_) return false;
  notices_.warn("an output has stopped taking datagrams, so the rest of its queue is dropped");
  return true;
}

}  // namespace flowsign::net
