// flowsignsign: each buffer is one payload, and leaves as one signed datagram or as pieces.
#include <algorithm>
#include <utility>

#include "base/limits/flow.h"
#include "common/times.h"
#include "gstreamer/element.h"
#include "keys/certificate_expiry.h"
#include "keys/public_files.h"
#include "keys/signing_key.h"

namespace flowsign::gst {
namespace {

using detail::check;

class SignStage final : public Stage {
 public:
  SignStage(GstElement* element, Outbox& outbox)
      : outbox_(outbox),
        period_(property<guint64>(element, "period")),
        key_path_(required_text(element, "key", "a secret key file from flowsign keygen")),
        certificate_path_(optional_text(element, "cert").value_or("")),
        key_(load_key(tool::read_clocks())),
        stream_(stream_name(element)) {
    settings_.stream = stream_.c_str();
    settings_.period_ns = period_;
    settings_.chaining = property<flowsign_chaining>(element, "chaining");
    settings_.block_size = property<guint>(element, "block-size");
    settings_.max_datagram = property<guint>(element, "max-datagram");
    settings_.rtp = property<gboolean>(element, "rtp");
    settings_.user = this;
    settings_.emit = [](void* self, const flowsign_datagram* datagrams, size_t count) {
      static_cast<SignStage*>(self)->emit({datagrams, count});
    };
    signer_.reset(detail::make<flowsign_signer>(flowsign_signer_new, key_->get(), &settings_));
    set_certificate(load_certificate_for(*key_));
  }

  void push(Datagrams payloads, GstClockTime timestamp, flowsign_time now) override {
    look_after_key(now);
    // A source that is not live runs ahead of the clock. Its blocks must not span more than a
    // period of the stream, or their last packets would go stale waiting in the sink.
    const bool timed = GST_CLOCK_TIME_IS_VALID(timestamp) && GST_CLOCK_TIME_IS_VALID(block_began_);
    if (timed && timestamp >= block_began_ + period_) drain(now);
    while (!payloads.empty()) {
      size_t taken = 0;
      const flowsign_status status =
          flowsign_signer_push(signer_.get(), payloads.data(), payloads.size(), now, &taken);
      if (status != FLOWSIGN_OK) refuse(payloads[taken++], status);
      payloads = payloads.subspan(taken);
    }
    if (count(FLOWSIGN_SIGNER_PENDING) > 0) block_began_ = std::min(block_began_, timestamp);
    if (count(FLOWSIGN_SIGNER_SPLIT) > 0 && !std::exchange(warned_split_, true)) {
      outbox_.warn("large buffers are being sent in pieces. " + size_advice());
    }
  }

  void tick(flowsign_time now) override {
    look_after_key(now);
    check(flowsign_signer_tick(signer_.get(), now));
  }

  int64_t deadline(flowsign_time now) const override {
    const int64_t signer_due = flowsign_signer_deadline(signer_.get());
    if (key_->deadline() == FLOWSIGN_NEVER) return signer_due;
    return std::min(signer_due, key_->deadline() - now.wall_ns + now.monotonic_ns);
  }

  void drain(flowsign_time now) override { check(flowsign_signer_flush(signer_.get(), now)); }
  void finish(flowsign_time now) override { check(flowsign_signer_finish(signer_.get(), now)); }
  bool should_end(flowsign_time) const override { return false; }

  void on_slow_push(int64_t duration_ns) override {
    if (std::exchange(warned_slow_push_, true)) return;
    outbox_.warn("signed packets waited " + std::to_string(duration_ns / GST_MSECOND) +
                 " ms downstream, and receivers drop those older than their max-age. If the source "
                 "is not live, put clocksync before flowsignsign");
  }

  // Either property reads both files, so that a key and its certificate change together.
  void reload(std::string_view name, const std::string& path, flowsign_time now) override {
    (name == "key" ? key_path_ : certificate_path_) = path;
    std::unique_ptr<tool::SigningKey> key = load_key(now);
    const std::optional<Certificate> certificate = load_certificate_for(*key);
    detail::call(flowsign_signer_set_key, signer_.get(), key->get(), now);
    key_ = std::move(key);
    set_certificate(certificate);
    check_certificate(now.wall_ns);
  }

  GstClockTime latency() const override { return period_; }

  void add_counters(GstStructure* stats) const override {
    add_each(stats, flowsign_signer_counter_name, [&](auto counter) { return count(counter); });
  }

 private:
  std::unique_ptr<tool::SigningKey> load_key(flowsign_time now) {
    return std::make_unique<tool::SigningKey>(
        key_path_, now.wall_ns,
        [&outbox = outbox_](const std::string& text) { outbox.warn(text); });
  }

  // It is tried on a signer of its own, so that one that cannot be used changes nothing.
  std::optional<Certificate> load_certificate_for(const tool::SigningKey& key) const {
    if (certificate_path_.empty()) return std::nullopt;
    if (settings_.rtp != 0) {
      throw std::runtime_error(
          "rtp=true leaves no room to announce a certificate: put it in the receivers' trust "
          "files, and leave out the property 'cert'");
    }
    Certificate certificate = tool::load_certificate(certificate_path_);
    Signer(*key.share(), settings_, {.emit = [](const flowsign_datagram*, size_t) {
    }}).set_certificate(&certificate);
    return certificate;
  }

  void set_certificate(const std::optional<Certificate>& certificate) {
    detail::call(flowsign_signer_set_certificate, signer_.get(),
                 certificate ? certificate->get() : nullptr);
    certified_ = certificate ? std::optional(certificate->entry().dates) : std::nullopt;
    reminder_ = {};
    warned_invalid_ = false;
  }

  // It goes on signing, since this clock may be the wrong one.
  void check_certificate(int64_t wall_ns) {
    if (!certified_) return;
    const auto [begin_ns, end_ns] = *certified_;
    const bool invalid = wall_ns < begin_ns || wall_ns >= end_ns;
    if (!std::exchange(warned_invalid_, invalid) && invalid) {
      outbox_.warn("the certificate is valid only from " + tool::format_time(begin_ns) + " to " +
                   tool::format_time(end_ns) + ", so receivers refuse this flow");
    } else if (!invalid && wall_ns >= tool::expiry_warning_begins(begin_ns, end_ns) &&
               reminder_.is_due(end_ns, wall_ns)) {
      outbox_.warn("the certificate " + tool::expiry_text(end_ns, wall_ns) +
                   ": renew it, and set the property 'cert' again");
    }
  }

  void look_after_key(flowsign_time now) {
    check_certificate(now.wall_ns);
    if (key_->update(now.wall_ns)) {
      detail::call(flowsign_signer_set_key, signer_.get(), key_->get(), now);
    }
  }

  void emit(Datagrams datagrams) {
    for (const auto& each : datagrams) outbox_.add({each.data, each.size}, each.tag);
    block_began_ = GST_CLOCK_TIME_NONE;
  }

  // Warns once for each cause. The counter `refused` counts every buffer.
  void refuse(const flowsign_datagram& payload, flowsign_status status) {
    if (status == FLOWSIGN_KEY_PERIOD) return;  // SigningKey has already warned
    if (status == FLOWSIGN_NOT_RTP) {
      if (std::exchange(warned_not_rtp_, true)) return;
      return outbox_.warn("dropping buffers that are not RTP: add a payloader, or set rtp=false");
    }
    if (status != FLOWSIGN_TOO_LARGE) check(status);
    if (std::exchange(warned_too_large_, true)) return;
    outbox_.warn("dropping buffers that are too large, such as one of " +
                 std::to_string(payload.size) + " bytes. " + size_advice());
  }

  std::string size_advice() const {
    const size_t room = flowsign_signer_room(signer_.get(), 8);
    return "Up to " + std::to_string(room > 0 ? room : flowsign_signer_room(signer_.get(), 1)) +
           " bytes travel well as one datagram: set the payloader's mtu to that";
  }

  uint64_t count(flowsign_signer_counter counter) const {
    return flowsign_signer_count(signer_.get(), counter);
  }

  Outbox& outbox_;
  const GstClockTime period_;
  std::string key_path_;
  std::string certificate_path_;  // empty: none
  std::unique_ptr<tool::SigningKey> key_;
  const std::string stream_;
  SignerSettings settings_;
  std::optional<flowsign_key_period> certified_;
  tool::ExpiryReminder reminder_;
  std::unique_ptr<flowsign_signer, decltype(&flowsign_signer_free)> signer_{nullptr,
                                                                            flowsign_signer_free};
  GstClockTime block_began_ = GST_CLOCK_TIME_NONE;  // NONE compares later than any time
  bool warned_invalid_ = false;
  bool warned_split_ = false;
  bool warned_not_rtp_ = false;
  bool warned_too_large_ = false;
  bool warned_slow_push_ = false;
};

GType chaining_type() {
  static const GEnumValue kValues[] = {
      {FLOWSIGN_CHAINING_TREE, "One signature a block", "tree"},
      {FLOWSIGN_CHAINING_EACH, "One signature a datagram", "each"},
      {FLOWSIGN_CHAINING_SPLICED, "One signature a block, one check for many blocks", "spliced"},
      {},
  };
  static const GType type = g_enum_register_static("GstFlowsignChaining", kValues);
  return type;
}

std::vector<GParamSpec*> sign_properties() {
  const SignerSettings defaults;
  return {
      g_param_spec_string("key", "Key", "The secret key file; set it again to reload", nullptr,
                          kReloadable),
      g_param_spec_string("cert", "Certificate",
                          "The key's certificate file, to announce in the flow", nullptr,
                          kReloadable),
      g_param_spec_uint64("period", "Period", "Longest wait for a block to fill, in nanoseconds", 0,
                          core::limits::kMaxPeriod, defaults.period_ns, kReadAtStart),
      g_param_spec_enum("chaining", "Chaining", "How datagrams share signatures", chaining_type(),
                        defaults.chaining, kReadAtStart),
      g_param_spec_uint("block-size", "Block size", "Most datagrams that share a signature", 1,
                        core::limits::kMaxBlockSize, defaults.block_size, kReadAtStart),
      g_param_spec_uint("max-datagram", "Largest datagram",
                        "The path's MTU less 28 bytes for IPv4, or 48 for IPv6", 1,
                        core::limits::kMaxDatagram, defaults.max_datagram, kReadAtStart),
      g_param_spec_boolean("rtp", "RTP form",
                           "Carry the signature as RTP padding, so that plain receivers play on",
                           false, kReadAtStart),
  };
}

}  // namespace

const ElementKind kSignElement{
    .name = "flowsignsign",
    .type_name = "GstFlowsignSign",
    .title = "flowsign signer",
    .description = "Signs datagrams so that each can be verified alone",
    .properties = sign_properties,
    .make_stage = [](GstElement* element, Outbox& outbox) -> std::unique_ptr<Stage> {
      return std::make_unique<SignStage>(element, outbox);
    },
};

}  // namespace flowsign::gst
