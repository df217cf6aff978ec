#include "live/outlet.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <type_traits>

#include "base/limits/live.h"
#include "capture/writer.h"
#include "common/files.h"
#include "common/text.h"
#include "common/times.h"

namespace flowsign::tool {
namespace {

// A reader that is only a little too slow would otherwise fill the log.
constexpr int64_t kCalmBeforeAllClear = 5 * kSecond;

// Precedes each datagram in the recording's spool.
struct RecordedHead {
  int64_t wall_ns;
  UdpAddress source;
  UdpAddress destination;
  size_t size;
};
static_assert(std::is_trivially_copyable_v<RecordedHead>);

std::string_view as_characters(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

void write_standard_output(std::string_view bytes) {
  if (!write_patiently(STDOUT_FILENO, bytes)) throw file_failure("write", "/dev/stdout");
}

std::shared_ptr<CaptureWriter> create_recording(const std::string& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0) {
    throw Failure(quote(path) + " exists, and a recording is never replaced: choose a new name");
  }
  const int descriptor = open_without_waiting(path, 0);
  fcntl(descriptor, F_SETFL, 0);  // the spool's thread may wait
  auto writer = std::make_shared<CaptureWriter>(descriptor, path);
  close(descriptor);
  return writer;
}

Spool::Sink recording_sink(const std::string& path) {
  return [writer = create_recording(path)](std::string_view records) {
    while (!records.empty()) {
      RecordedHead head{};
      std::memcpy(&head, records.data(), sizeof head);
      writer->write(
          {.time_ns = head.wall_ns, .source = head.source, .destination = head.destination},
          {reinterpret_cast<const uint8_t*>(records.data()) + sizeof head, head.size});
      records.remove_prefix(sizeof head + head.size);
    }
    writer->flush();
  };
}

}  // namespace

Outlet::Outlet(Console& console, std::string name, Spool::Sink sink)
    : spool_(kDataSpoolBytes, std::move(sink)),
      name_(std::move(name)),
      overflow_(console),
      failure_(console) {}

Spool::State Outlet::watch() {
  Spool::State state = spool_.state();
  const int64_t now = flowsign_now().monotonic_ns;
  if (!state.failure.empty()) {
    failure_.raise(state.failure + "; " + name_ + " has ended");
  } else if (state.dropped != dropped_seen_) {
    overflow_.raise(name_ +
                    " is not keeping up, so packets are being dropped: check what reads it");
    last_drop_ns_ = now;
  } else if (state.waiting == 0 && now - last_drop_ns_ > kCalmBeforeAllClear) {
    overflow_.clear(name_ + " is keeping up again");
  }
  dropped_seen_ = state.dropped;
  return state;
}

void Outlet::abandon() {
  spool_.abandon();
  watch();
}

StandardOutput::StandardOutput(Console& console, bool lines)
    : Outlet(console, "standard output", write_standard_output), lines_(lines) {}

void StandardOutput::write(const flowsign_message& message) {
  const std::string_view payload = as_characters(message.data, message.size);
  spool_.put(payload, lines_ && !payload.ends_with('\n') ? "\n" : "");
}

Recording::Recording(Console& console, const std::string& path)
    : Outlet(console, "the recording", recording_sink(path)) {}

void Recording::write(const flowsign_datagram& datagram, const flowsign_arrival& arrival) {
  const RecordedHead head{arrival.wall_ns, UdpAddress::from(arrival.source),
                          UdpAddress::from(arrival.destination), datagram.size};
  spool_.put(as_characters(&head, sizeof head), as_characters(datagram.data, datagram.size));
}

}  // namespace flowsign::tool
