// flowsignverify: each buffer is one signed datagram, and only authentic payloads leave.
#include <algorithm>
#include <utility>

#include "base/limits/flow.h"
#include "common/text.h"
#include "common/times.h"
#include "gstreamer/element.h"
#include "keys/key_files.h"

namespace flowsign::gst {
namespace {

// A few rejections are normal. This long with nothing else is worth a warning.
constexpr int64_t kRejectingTooLong = tool::kSecond;

Trust read_trust(const std::string& path) {
  const core::SecretBytes text = tool::read_key_file(path);
  Trust trust;
  try {
    trust.parse({reinterpret_cast<const char*>(text.data()), text.size()});
  } catch (const Error& error) {
    throw std::runtime_error(tool::quote(path) + ": " + error.what());
  }
  return trust;
}

VerifierSettings verify_settings(GstElement* element, const std::string& stream) {
  VerifierSettings settings;
  settings.stream = stream.c_str();
  const auto max_age = property<gint64>(element, "max-age");
  settings.max_age_ns = max_age < 0 ? FLOWSIGN_NEVER : max_age;
  settings.defer_ns = property<guint64>(element, "defer");
  settings.reorder_ns = property<guint64>(element, "reorder");
  return settings;
}

class VerifyStage final : public Stage {
 public:
  VerifyStage(const Trust& trust, const VerifierSettings& settings, bool until_finished,
              Outbox& outbox)
      : outbox_(outbox),
        latency_(settings.defer_ns + settings.reorder_ns),
        until_finished_(until_finished),
        verifier_(trust, settings,
                  {.deliver =
                       [this](const flowsign_message* message) {
                         outbox_.add({message->data, message->size}, message->tag);
                       },
                   .report = [this](const flowsign_report* report) { note(report->verdict); }}) {}

  void push(Datagrams datagrams, GstClockTime, flowsign_time now) override {
    verifier_.push(datagrams, now);
    if (!rejecting_) return;
    rejecting_since_ = std::min(rejecting_since_, now.monotonic_ns);
    if (now.monotonic_ns - rejecting_since_ >= kRejectingTooLong) explain();
  }

  void tick(flowsign_time now) override { verifier_.tick(now); }
  int64_t deadline(flowsign_time) const override { return verifier_.deadline(); }
  void drain(flowsign_time now) override { verifier_.flush(now); }

  void finish(flowsign_time now) override {
    drain(now);
    if (rejecting_ && verifier_.verdicts(FLOWSIGN_ACCEPTED) == 0) explain();
  }

  bool is_over(flowsign_time now) const override {
    return until_finished_ &&
           flowsign_verifier_sender_state(verifier_.get(), now) == FLOWSIGN_SENDER_FINISHED;
  }

  void reload(const std::string& path, flowsign_time) override {
    verifier_.set_trust(read_trust(path));
  }

  GstClockTime latency() const override { return latency_; }

  void add_counters(GstStructure* stats) const override {
    add_each(stats, flowsign_verifier_counter_name, [&](auto id) { return verifier_.count(id); });
    add_each(stats, flowsign_verdict_name, [&](auto id) { return verifier_.verdicts(id); });
  }

 private:
  void note(flowsign_verdict verdict) {
    rejecting_ = verdict != FLOWSIGN_ACCEPTED;
    if (rejecting_) return;
    rejecting_since_ = FLOWSIGN_NEVER;
    explained_ = false;
  }

  void explain() {
    if (std::exchange(explained_, true)) return;
    outbox_.warn("rejecting everything: " + verifier_.explain());
  }

  Outbox& outbox_;
  const GstClockTime latency_;
  const bool until_finished_;
  Verifier verifier_;
  bool rejecting_ = false;
  int64_t rejecting_since_ = FLOWSIGN_NEVER;
  bool explained_ = false;
};

std::unique_ptr<Stage> make_verify_stage(GstElement* element, Outbox& outbox) {
  const Trust trust = read_trust(required_text(element, "trust", "a public key or a trust file"));
  const std::string stream = stream_name(element);
  return std::make_unique<VerifyStage>(trust, verify_settings(element, stream),
                                       property<gboolean>(element, "until-finished"), outbox);
}

std::vector<GParamSpec*> verify_properties() {
  const VerifierSettings defaults;
  return {
      g_param_spec_string("trust", "Trust", "A public key or a trust file; set it again to reload",
                          nullptr, kLive),
      g_param_spec_int64("max-age", "Greatest age",
                         "Reject older packets, in nanoseconds; -1 if the clocks cannot agree", -1,
                         core::limits::kMaxMaxAge, defaults.max_age_ns, kAtStart),
      g_param_spec_uint64("defer", "Defer",
                          "How long spliced packets wait to share a check, in nanoseconds", 0,
                          core::limits::kMaxDefer, defaults.defer_ns, kAtStart),
      g_param_spec_uint64("reorder", "Reorder",
                          "How long to wait for a missing packet, in nanoseconds", 0,
                          core::limits::kMaxReorder, defaults.reorder_ns, kAtStart),
      g_param_spec_boolean("until-finished", "Until finished",
                           "End the stream when the sender says that it has finished", false,
                           kAtStart),
  };
}

}  // namespace

const ElementKind kVerifyElement{
    .name = "flowsignverify",
    .type_name = "GstFlowsignVerify",
    .title = "flowsign verifier",
    .description = "Passes on only the payloads that a trusted key signed",
    .properties = verify_properties,
    .make_stage = make_verify_stage,
};

}  // namespace flowsign::gst
