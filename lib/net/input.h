#pragma once

#include "net/batch.h"
#include "net/path.h"

namespace flowsign::net {

class Input final : public Path {
 public:
  Input(const PathContext& context, Endpoint endpoint, Callback on_readable);

  Result<> open() override;
  void refresh(Nanos now) override;
  void review(Nanos now) override;
  void close() override;
  uint64_t count(flowsign_path_counter counter) const override;

  void read(Batch& batch, Nanos now);
  // While not listening, datagrams wait in the kernel.
  void listen(bool listening);
  // Says what to check if nothing has come for `patience`.
  void review_silence(Nanos now, Nanos patience);
  // Bounds what the kernel can be holding for it.
  size_t buffer_bytes() const;

 private:
  Result<> open_on(const Interface& interface);
  uint32_t new_kernel_drops() const;
  void collect_kernel_drops(Nanos now);
  std::string silence_advice() const;

  Callback on_readable_;
  bool listening_ = true;
  uint32_t drops_seen_ = 0;
  Fault overflow_;
  Nanos last_heard_ = monotonic_now();
  bool silent_ = false;
};

}  // namespace flowsign::net
