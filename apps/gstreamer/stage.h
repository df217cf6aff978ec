// What an element does to its buffers, apart from pads and threads: signing or verifying.
#pragma once

#include <gst/gst.h>

#include <flowsign/flow.hpp>
#include <memory>
#include <string>

#include "gstreamer/outbox.h"

namespace flowsign::gst {

// Called by one thread at a time. Results and warnings go to the outbox; a failure is thrown.
class Stage {
 public:
  virtual ~Stage() = default;

  // `timestamp` is the first buffer's, or GST_CLOCK_TIME_NONE.
  virtual void push(Datagrams datagrams, GstClockTime timestamp, flowsign_time now) = 0;
  virtual void tick(flowsign_time now) = 0;
  virtual int64_t deadline(flowsign_time now) const = 0;
  // Outputs everything that it holds.
  virtual void drain(flowsign_time now) = 0;
  // Drains, at the end of the stream.
  virtual void finish(flowsign_time now) = 0;
  // Whether it wants the stream to end.
  virtual bool should_end(flowsign_time now) const = 0;
  // Downstream, while playing, has just taken this long to accept some buffers.
  virtual void on_slow_push(int64_t /*duration_ns*/) {}
  // `name` is a property that was set to `path`. If this throws, the old keys stay.
  virtual void reload(std::string_view name, const std::string& path, flowsign_time now) = 0;

  // The longest that it holds a buffer.
  virtual GstClockTime latency() const = 0;
  virtual void add_counters(GstStructure* stats) const = 0;
};

// Reads the element's properties.
using StageFactory = std::unique_ptr<Stage> (*)(GstElement* element, Outbox& outbox);

// Adds one of the library's lists of counters, which ends where `name_of` gives null.
template <typename Counter, typename ValueOf>
void add_each(GstStructure* stats, const char* (*name_of)(Counter), ValueOf value_of) {
  for (int i = 0; const char* name = name_of(static_cast<Counter>(i)); ++i) {
    const guint64 value = value_of(static_cast<Counter>(i));
    gst_structure_set(stats, name, G_TYPE_UINT64, value, nullptr);
  }
}

}  // namespace flowsign::gst
