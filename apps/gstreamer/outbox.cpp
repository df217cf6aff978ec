#include "gstreamer/outbox.h"

#include <utility>

namespace flowsign::gst {
namespace {

// A payload that waits while more inputs than this go by leaves without a timestamp.
constexpr size_t kStamps = 32'768;
constexpr guint kKeptFlags = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC |
                             GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_HEADER |
                             GST_BUFFER_FLAG_DELTA_UNIT;

}  // namespace

Outbox::Outbox() : stamps_(kStamps) {}

uint64_t Outbox::remember(const GstBuffer* input) {
  const uint64_t tag = ++last_tag_;
  stamps_[tag % kStamps] = {tag, input->pts, input->dts, input->duration,
                            input->mini_object.flags & kKeptFlags};
  return tag;
}

void Outbox::add(ByteView bytes, uint64_t tag) {
  GstBuffer* buffer =
      bytes.empty() ? gst_buffer_new() : gst_buffer_new_memdup(bytes.data(), bytes.size());
  if (Stamp& stamp = stamps_[tag % kStamps]; stamp.tag == tag) {
    buffer->pts = stamp.pts;
    buffer->dts = stamp.dts;
    buffer->duration = stamp.duration;
    GST_BUFFER_FLAG_SET(buffer, stamp.flags);
    stamp.flags &= ~GST_BUFFER_FLAG_DISCONT;  // later pieces follow on from the first
  }
  if (!buffers_) buffers_.reset(gst_buffer_list_new());
  gst_buffer_list_add(buffers_.get(), buffer);
}

std::vector<std::string> Outbox::take_warnings() {
  return std::exchange(warnings_, {});
}

}  // namespace flowsign::gst
