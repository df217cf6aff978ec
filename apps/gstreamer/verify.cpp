// flowsignverify: each buffer is one signed datagram, and only authentic payloads leave.
#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <utility>

#include "base/limits/flow.h"
#include "common/text.h"
#include "common/times.h"
#include "gstreamer/element.h"
#include "keys/certificate_expiry.h"
#include "keys/trust_files.h"

namespace flowsign::gst {
namespace {

// A few rejections are normal. This long with nothing else is worth a warning.
constexpr int64_t kRejectingTooLong = tool::kSecond;

VerifierSettings verify_settings(GstElement* element, const std::string& stream) {
  VerifierSettings settings;
  settings.stream = stream.c_str();
  const auto max_age = property<gint64>(element, "max-age");
  settings.max_age_ns = max_age < 0 ? FLOWSIGN_NEVER : max_age;
  settings.defer_ns = property<guint64>(element, "defer");
  settings.reorder_ns = property<guint64>(element, "reorder");
  return settings;
}

constexpr const char* kSenderMeta = "GstFlowsignSenderMeta";

void add_sender_meta(GstBuffer* buffer, const flowsign_origin& origin) {
  const auto hex = [](const uint8_t* key) {
    return tool::hex_digits(key, FLOWSIGN_FINGERPRINT_SIZE);
  };
  GstStructure* sender =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kSenderMeta));
  gst_structure_set(sender, "key", G_TYPE_STRING, hex(origin.fingerprint).c_str(), "name",
                    G_TYPE_STRING, origin.name, nullptr);
  if (origin.root_key == nullptr) return;
  gst_structure_set(sender, "root_key", G_TYPE_STRING, hex(origin.root_key).c_str(), nullptr);
}

class VerifyStage final : public Stage {
 public:
  VerifyStage(Trust trust, std::string path, const VerifierSettings& settings, bool until_finished,
              Outbox& outbox)
      : outbox_(outbox),
        trust_(std::move(trust)),
        path_(std::move(path)),
        stream_(settings.stream),
        latency_(settings.defer_ns + settings.reorder_ns),
        until_finished_(until_finished),
        verifier_(
            trust_, settings,
            {.deliver =
                 [this](const flowsign_message* message) {
                   GstBuffer* buffer = outbox_.add({message->data, message->size}, message->tag);
                   if (*message->origin->name != '\0') add_sender_meta(buffer, *message->origin);
                 },
             .report = [this](const flowsign_report* report) { note(*report); }}) {
    warn_about_trust(tool::read_clocks().wall_ns);
  }

  void push(Datagrams datagrams, GstClockTime, flowsign_time now) override {
    verifier_.push(datagrams, now);
    if (now.monotonic_ns >= check_trust_at_) check_trust_end(now);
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

  bool should_end(flowsign_time now) const override {
    return until_finished_ &&
           flowsign_verifier_sender_state(verifier_.get(), now) == FLOWSIGN_SENDER_FINISHED;
  }

  void reload(std::string_view /*name*/, const std::string& path, flowsign_time now) override {
    // Under a new name, a missing file is more likely a slip than a deleted key.
    std::error_code missing;
    const bool slip = path != path_ && !std::filesystem::exists(path, missing);
    Trust trust = slip ? tool::read_trust_file(path) : tool::reread_trust_file(path);
    verifier_.set_trust(trust);
    trust_ = std::move(trust);
    path_ = path;
    sender_.clear();
    sender_is_certified_ = false;
    warn_about_trust(now.wall_ns);
  }

  GstClockTime latency() const override { return latency_; }

  void add_counters(GstStructure* stats) const override {
    add_each(stats, flowsign_verifier_counter_name, [&](auto id) { return verifier_.count(id); });
    add_each(stats, flowsign_verdict_name, [&](auto id) { return verifier_.verdicts(id); });
  }

 private:
  void warn_about_trust(int64_t wall_ns) {
    if (const auto warning = tool::trust_warning(trust_, stream_, wall_ns)) outbox_.warn(*warning);
  }

  void check_trust_end(flowsign_time now) {
    check_trust_at_ = now.monotonic_ns + tool::kSecond;
    if (sender_is_certified_) return check_certificate_end(now);
    const int64_t end_ns =
        tool::trust_end(trust_, stream_, sender_.empty() ? nullptr : sender_.data(), now.wall_ns);
    if (const auto warning = trust_end_warning_.check(end_ns, now.wall_ns)) outbox_.warn(*warning);
  }

  void check_certificate_end(flowsign_time now) {
    verifier_.senders(now, [&](const flowsign_sender_info& sender) {
      if (!std::equal(sender_.begin(), sender_.end(), sender.fingerprint)) return;
      const int64_t end_ns = sender.trusted_until_ns;
      if (std::exchange(certificate_end_ns_, end_ns) != end_ns) {
        warn_from_ns_ = tool::seen_expiry_warning_begins(now.wall_ns, end_ns);
      }
      if (now.wall_ns < warn_from_ns_ || now.wall_ns >= end_ns) return;
      if (!reminder_.is_due(end_ns, now.wall_ns)) return;
      outbox_.warn(std::string("the certificate of ") + sender.name + ' ' +
                   tool::expiry_text(end_ns, now.wall_ns) + ": renew it at the sender");
    });
  }

  void note(const flowsign_report& report) {
    if (report.verdict == FLOWSIGN_ANNOUNCEMENT) return;
    rejecting_ = report.verdict != FLOWSIGN_ACCEPTED;
    if (rejecting_) return;
    sender_.assign(report.origin->fingerprint,
                   report.origin->fingerprint + FLOWSIGN_FINGERPRINT_SIZE);
    sender_is_certified_ = report.origin->root_key != nullptr;
    rejecting_since_ = FLOWSIGN_NEVER;
    explained_ = false;
  }

  void explain() {
    if (std::exchange(explained_, true)) return;
    outbox_.warn("rejecting everything: " + verifier_.explain());
  }

  Outbox& outbox_;
  Trust trust_;
  std::string path_;
  const std::string stream_;
  const GstClockTime latency_;
  const bool until_finished_;
  Verifier verifier_;
  bool rejecting_ = false;
  int64_t rejecting_since_ = FLOWSIGN_NEVER;
  bool explained_ = false;
  std::vector<uint8_t> sender_;  // the fingerprint of the latest
  bool sender_is_certified_ = false;
  int64_t check_trust_at_ = 0;
  tool::TrustEndWarning trust_end_warning_;
  int64_t certificate_end_ns_ = 0;
  int64_t warn_from_ns_ = 0;
  tool::ExpiryReminder reminder_;
};

std::unique_ptr<Stage> make_verify_stage(GstElement* element, Outbox& outbox) {
  static std::once_flag meta_registered;
  std::call_once(meta_registered, [] {
    std::array<const char*, 1> no_tags{};
    gst_meta_register_custom(kSenderMeta, no_tags.data(), nullptr, nullptr, nullptr);
  });
  const std::string path = required_text(element, "trust", "a public key or a trust file");
  Trust trust = tool::read_trust_file(path);
  const std::string stream = stream_name(element);
  return std::make_unique<VerifyStage>(std::move(trust), path, verify_settings(element, stream),
                                       property<gboolean>(element, "until-finished"), outbox);
}

std::vector<GParamSpec*> verify_properties() {
  const VerifierSettings defaults;
  return {
      g_param_spec_string("trust", "Trust", "A public key or a trust file; set it again to reload",
                          nullptr, kReloadable),
      g_param_spec_int64("max-age", "Greatest age",
                         "Reject older packets, in nanoseconds; -1 if the clocks cannot agree", -1,
                         core::limits::kMaxMaxAge, defaults.max_age_ns, kReadAtStart),
      g_param_spec_uint64("defer", "Defer",
                          "How long spliced packets wait to share a check, in nanoseconds", 0,
                          core::limits::kMaxDefer, defaults.defer_ns, kReadAtStart),
      g_param_spec_uint64("reorder", "Reorder",
                          "How long to wait for a missing packet, in nanoseconds", 0,
                          core::limits::kMaxReorder, defaults.reorder_ns, kReadAtStart),
      g_param_spec_boolean("until-finished", "Until finished",
                           "End the stream when the sender says that it has finished", false,
                           kReadAtStart),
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
