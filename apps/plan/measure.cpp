#include "plan/measure.h"

#include <flowsign/flow.hpp>

#include "plan/stopwatch.h"

namespace flowsign::plan {
namespace {

constexpr const char* kStream = "plan";
constexpr flowsign_time kNow{1, 1'700'000'000'000'000'000};
constexpr size_t kSmallestTimedBlock = 8;  // in a smaller one, the signature's noise hides the rest
constexpr size_t kLargestTimedBlock = 64;
// Longer payloads are timed at this size and scaled.
constexpr double kLongestTimed = 2048;

SecretKey generate_timed(flowsign_scheme scheme, double& seconds) {
  KeySettings settings;
  settings.scheme = scheme;
  const Stopwatch watch;
  SecretKey key = SecretKey::generate(settings);
  seconds = watch.seconds();
  return key;
}

SignerSettings signer_settings(flowsign_chaining chaining) {
  SignerSettings settings;
  settings.stream = kStream;
  settings.chaining = chaining;
  settings.period_ns = 0;
  settings.max_datagram = FLOWSIGN_MAX_PAYLOAD;
  return settings;
}

VerifierSettings verifier_settings() {
  VerifierSettings settings;
  settings.stream = kStream;
  return settings;
}

// A signer whose blocks go straight to a verifier.
class TimedFlow {
 public:
  TimedFlow(const SecretKey& key, flowsign_chaining chaining)
      : verifier_(Trust(key.public_key()), verifier_settings(),
                  {.deliver = [](const flowsign_message*) {}}),
        signer_(key, signer_settings(chaining),
                {.emit = [this](const flowsign_datagram* block, size_t count) {
                  if (!delivering_) return;
                  const Stopwatch watch;
                  verifier_.push({block, count}, kNow);
                  verifying_ = watch.seconds();
                }}) {}

  Ends time_block(size_t datagrams, size_t size) {
    const std::vector<uint8_t> payload(size);
    const std::vector<flowsign_datagram> payloads(datagrams, datagram_of(payload));
    std::vector<double> signing;
    std::vector<double> verifying;
    // A real sender does not share its caches with a verifier, so it is timed alone.
    delivering_ = false;
    for (int i = 0; i < kTimings; ++i) {
      const Stopwatch watch;
      std::ignore = signer_.push(payloads, kNow);
      signing.push_back(watch.seconds());
    }
    delivering_ = true;
    for (int i = 0; i < kTimings; ++i) {
      sent_ += signer_.push(payloads, kNow).taken;
      verifying.push_back(verifying_);
    }
    if (sent_ == 0 || verifier_.count(FLOWSIGN_VERIFIER_DELIVERED) != sent_) {
      throw Error(FLOWSIGN_SYSTEM, "a flow that was signed for timing did not verify");
    }
    return {median(signing), median(verifying)};
  }

 private:
  Verifier verifier_;
  Signer signer_;
  bool delivering_ = false;
  double verifying_ = 0;
  size_t sent_ = 0;
};

// Only a slow key hands its signatures to a worker.
Gate gate_of(const SecretKey& key) {
  Gate gate = Gate::kBacklog;
  Signer signer(key, signer_settings(FLOWSIGN_CHAINING_TREE),
                {.emit = [](const flowsign_datagram*, size_t) {},
                 .submit =
                     [&](flowsign_job* job) {
                       gate = Gate::kOneBlock;
                       flowsign_job_run(job);
                     }});
  signer.finish(kNow);
  return gate;
}

// Payloads are hashed side by side, so each costs less in a larger block.
size_t timed_block(const Layout& layout, size_t payload_size) {
  const size_t capacity = layout.carries(payload_size) ? layout.fit(payload_size).capacity : 1;
  return std::clamp(capacity, kSmallestTimedBlock, kLargestTimedBlock);
}

// Noise can make a small difference negative.
Ends difference(const Ends& more, const Ends& less, double scale) {
  return {std::max(more.sender - less.sender, 0.0) * scale,
          std::max(more.receiver - less.receiver, 0.0) * scale};
}

}  // namespace

TimedKey::TimedKey(flowsign_scheme scheme)
    : key(generate_timed(scheme, generation_time)),
      signature_size(flowsign_public_key_signature_size(key.public_key().get())) {}

SignatureCosts measure_signature(const SecretKey& key) {
  return {TimedFlow(key, FLOWSIGN_CHAINING_TREE).time_block(1, 0), gate_of(key)};
}

ChainingCosts measure_chaining(const SecretKey& key, const Layout& layout, double mean_size) {
  const bool each = layout.chaining == FLOWSIGN_CHAINING_EACH;
  const size_t block = each ? 1 : timed_block(layout, static_cast<size_t>(mean_size));
  const double timed_size = each ? FLOWSIGN_MAX_PAYLOAD / 2.0 : std::min(mean_size, kLongestTimed);
  TimedFlow flow(key, layout.chaining);
  const Ends alone = flow.time_block(1, 0);
  const Ends empty = flow.time_block(block, 0);
  const Ends full = flow.time_block(block, static_cast<size_t>(timed_size));
  const double scale = timed_size > 0 ? mean_size / timed_size : 0;
  return {.hash = difference(full, empty, scale / static_cast<double>(block)),
          .node = difference(empty, alone, each ? 0 : 0.5 / static_cast<double>(block - 1))};
}

}  // namespace flowsign::plan
