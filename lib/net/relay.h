#pragma once

#include "net/paths.h"
#include "net/workers.h"

namespace flowsign::net {

struct RelaySettings {
  EndpointList inputs;
  EndpointList outputs;
  SocketOptions sockets;
  Notices::Listener notice = nullptr;
  void (*finished)(void* user) = nullptr;
  void* user = nullptr;
};

// From the C settings of either end.
template <typename Settings>
RelaySettings relay_settings(const Settings& settings, const SocketOptions& sockets) {
  return {{settings.inputs, settings.input_count},
          {settings.outputs, settings.output_count},
          sockets,
          settings.notice,
          settings.finished,
          settings.user};
}

// The event loop's side of a sender or receiver: it reads inputs, keeps time, runs jobs and
// finishes in order. Every event ends in step(). A subclass says what becomes of datagrams.
class Relay {
 public:
  explicit Relay(uv_loop_s* loop);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  virtual ~Relay() = default;

  Result<> open(const RelaySettings& settings);
  void finish();
  const Paths& paths() const { return paths_; }

 protected:
  // A batch has been read. Inputs are not read again until all of it is consumed, here or later.
  virtual void take(size_t input, flowsign_time now) = 0;
  // Does what is due and returns when to be called again.
  virtual Nanos work(flowsign_time /*now*/) { return kNever; }
  // Inputs have closed. Called after each event until it says that all has gone to the outputs.
  virtual bool drain(flowsign_time /*now*/) { return true; }
  // Twice a second, and at the end.
  virtual void review(flowsign_time /*now*/) {}
  // The last thing that a timer event does, so the application may free the relay in it.
  virtual void resume_application() {}

  void step();
  bool running() const { return stage_ == Stage::kRunning; }
  bool finished() const { return stage_ == Stage::kFinished; }
  // For a failure of the core that has no datagram or caller to go to.
  void check(flowsign_status status);

  Timer timer_;
  Notices notices_;
  Paths paths_;
  Batch batch_;
  Workers workers_;

 private:
  enum class Stage : uint8_t { kRunning, kEmptyingInputs, kDraining, kEmptyingOutputs, kFinished };

  void read(size_t input);
  void on_timer();
  void on_review();
  void advance_finish();
  bool empty_inputs();
  bool outputs_are_done();

  uv_loop_s* loop_;
  Timer review_timer_;
  RelaySettings settings_;
  Stage stage_ = Stage::kRunning;
  Fault core_fault_;
  size_t emptied_inputs_ = 0;
  size_t emptied_bytes_ = 0;
  uint64_t last_sent_ = 0;
  Nanos give_up_at_ = kNever;
};

}  // namespace flowsign::net
