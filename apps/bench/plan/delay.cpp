// The planner's predictions beside the real signer, with a real key and costs as `plan` times them.
#include <fmt/format.h>

#include <flowsign/flow.hpp>

#include "bench/harness/suite.h"
#include "bench/harness/timing.h"
#include "plan/measure.h"
#include "plan/model.h"
#include "plan/prediction.h"
#include "plan/stopwatch.h"

namespace flowsign::bench {
namespace {

constexpr uint32_t kPayloadSize = 1316;
constexpr size_t kPayloadsInTrial = 20'000;
constexpr int kTrials = 9;

// The clock runs while the signer works, and skips the time that it would spend idle.
class TimedSender {
 public:
  TimedSender(const SecretKey& key, std::span<const plan::Arrival> arrivals)
      : arrivals_(arrivals),
        signer_(key, settings(), {.emit = [this](const flowsign_datagram* block, size_t count) {
                  const double time = now();
                  for (size_t i = 0; i < count; ++i) waited_ += time - arrivals_[block[i].tag].time;
                }}) {}

  double mean_delay() {
    const std::vector<uint8_t> payload(kPayloadSize);
    std::vector<flowsign_datagram> backlog;
    // The first block also starts the session, which a long flow would not notice.
    backlog.push_back(datagram_of(payload));
    push(backlog);
    waited_ = 0;
    skipped_ -= now();
    for (size_t next = 0; next < arrivals_.size();) {
      const double clock = now();
      const double time = std::max(clock, arrivals_[next].time);
      skipped_ += time - clock;
      for (; next < arrivals_.size() && arrivals_[next].time <= time; ++next) {
        backlog.push_back(datagram_of(payload, next));
      }
      push(backlog);
    }
    return waited_ / static_cast<double>(arrivals_.size());
  }

 private:
  static SignerSettings settings() {
    SignerSettings settings;
    settings.stream = "bench";
    settings.period_ns = 0;
    return settings;
  }

  double now() const { return watch_.seconds() + skipped_; }

  void push(std::vector<flowsign_datagram>& backlog) {
    require(signer_.push(backlog, {1, 1}).status == FLOWSIGN_OK, "the signer refused a payload");
    backlog.clear();
  }

  std::span<const plan::Arrival> arrivals_;
  Signer signer_;
  plan::Stopwatch watch_;
  double skipped_ = 0;
  double waited_ = 0;
};

// Delays are in signature times, which keeps trials comparable when the machine's speed drifts.
struct Trial {
  double model;
  double simulated;
  double measured;
};

Trial run_trial(const SecretKey& key, double load, int seed) {
  const auto [signature, gate] = plan::measure_signature(key);
  const auto [hash, node] = plan::measure_chaining(key, FLOWSIGN_CHAINING_TREE, kPayloadSize);
  const plan::Signing signing{.costs = {signature.sender, hash.sender, node.sender}, .gate = gate};
  const double rate = load * plan::saturation_rate(signing.costs, signing.layout.fit(kPayloadSize));
  const auto traffic = plan::Traffic::synthetic(plan::Spacing::kPoisson, rate, kPayloadSize, seed);
  const double measured =
      TimedSender(key, std::span(traffic.arrivals).first(kPayloadsInTrial)).mean_delay();
  const plan::Prediction prediction = plan::predict(signing, traffic);
  return {prediction.mean_delay / signature.sender,
          prediction.outcome.mean_delay / signature.sender, measured / signature.sender};
}

Table delay_table() {
  Table table{"Delay against load: Ed25519, 1316-byte payloads, Poisson arrivals, period 0",
              {"load (%)", "model", "simulation", "real signer", "model's error (%)"}};
  const SecretKey key = SecretKey::generate();
  double worst_error = 0;
  for (int percent = 10; percent <= 80; percent += 10) {
    std::vector<Trial> trials;
    for (int seed = 0; seed < kTrials; ++seed)
      trials.push_back(run_trial(key, percent / 100.0, seed));
    const auto error = [](const Trial& trial) { return 100 * (trial.model / trial.measured - 1); };
    std::ranges::sort(trials, {}, error);
    const Trial& middle = trials[kTrials / 2];
    table.rows.push_back(
        {percent, middle.model, middle.simulated, middle.measured, {error(middle), 1}});
    worst_error = std::max(worst_error, std::abs(error(middle)));
  }
  table.targets = {at_most("the model's largest error, in %", worst_error, 10)};
  table.notes = {
      fmt::format("Mean delay in signature times, without sockets. Load is a share of the "
                  "highest stable rate. Each row is the median of {} trials.",
                  kTrials)};
  table.plot = {"load (%)", {"model", "simulation", "real signer"}, "mean delay (signature times)"};
  return table;
}

}  // namespace
}  // namespace flowsign::bench

int main(int argc, char** argv) {
  return flowsign::bench::run_suite(argc, argv, {{"delay", flowsign::bench::delay_table}});
}
