// The library's signer on a simulated clock, where each block takes what the costs say.
#include <deque>

#include "fixtures.h"
#include "flow/settings.h"
#include "flow/signing/signer.h"

namespace flowsign::plan {
namespace {

using core::Nanos;

// Signs at once, and is as large and as slow as it is told to seem.
class MockKey : public core::SecretKey {
 public:
  MockKey(size_t signature_size, bool slow) : slow_(slow) { public_->size = signature_size; }
  core::PublicKeyRef public_key() const override { return public_; }
  bool slow() const override { return slow_; }
  bool sign(core::ByteView, core::MutableBytes) const override { return true; }

 private:
  struct Public : core::PublicKey {
    const core::Digest& fingerprint() const override { return digest; }
    size_t signature_size() const override { return size; }
    unsigned strength_bits(unsigned) const override { return 0; }
    Nanos nominal_check_time() const override { return 0; }
    std::optional<core::KeyPeriod> verify(core::ByteView, core::ByteView, unsigned) const override {
      return std::nullopt;
    }
    core::Digest digest{};
    size_t size = 0;
  };
  std::shared_ptr<Public> public_ = std::make_shared<Public>();
  bool slow_;
};

Nanos nanos(double seconds) {
  return std::llround(seconds * 1e9);
}

// Drives the signer as `send` does, with one worker. Payloads have one size.
class RealSender {
 public:
  RealSender(const Signing& signing, const Traffic& traffic)
      : signing_(signing), traffic_(traffic), payload_(traffic.largest_size) {
    flowsign_signer_settings settings = core::default_signer_settings();
    settings.stream = "test";
    settings.stored = 1;  // no heartbeats
    settings.period_ns = nanos(signing.period);
    settings.chaining = signing.layout.chaining;
    settings.max_datagram = static_cast<uint32_t>(signing.layout.max_datagram);
    settings.block_size = static_cast<uint32_t>(signing.layout.block_size);
    settings.user = this;
    settings.emit = [](void* self, const flowsign_datagram* block, size_t count) {
      static_cast<RealSender*>(self)->emit({block, count});
    };
    settings.submit = [](void* self, flowsign_job* job) {
      static_cast<RealSender*>(self)->submit(job);
    };
    auto signer = core::Signer::create(
        std::make_shared<MockKey>(signing.layout.signature_size, on_worker()), settings);
    if (signer) signer_ = std::move(*signer);
  }

  size_t room() const { return signer_ ? signer_->room(1) : 0; }

  Outcome run() {
    left_at_.resize(traffic_.arrivals.size());
    while (next_event() != core::kNever) {
      now_ = std::max(now_, next_event());
      finish_jobs();
      signer_->tick(clocks());
      push_arrived();
    }
    REQUIRE(signer_->counters()[FLOWSIGN_SIGNER_PENDING] == 0);
    for (size_t i = 0; i < left_at_.size(); ++i) {
      totals_.mean_delay += static_cast<double>(left_at_[i] - arrival(i)) / 1e9;
      totals_.trailer_bytes -= traffic_.mean_size;
    }
    for (double* sum :
         {&totals_.mean_delay, &totals_.blocks, &totals_.datagrams, &totals_.trailer_bytes}) {
      *sum /= traffic_.payloads();
    }
    return totals_;
  }

 private:
  struct Job {
    flowsign_job* job;
    Nanos done_at;
    size_t datagrams;
  };

  bool on_worker() const { return signing_.gate == Gate::kOneBlock; }
  flowsign_time clocks() const { return {now_, now_}; }
  Nanos arrival(size_t index) const {
    return index < left_at_.size() ? nanos(traffic_.arrivals[index].time) : core::kNever;
  }

  Nanos next_event() const {
    return std::min({busy_ ? core::kNever : arrival(pushed_), signer_->deadline(),
                     jobs_.empty() ? core::kNever : jobs_.front().done_at});
  }

  Nanos block_time(size_t datagrams) const {
    const auto count = static_cast<double>(datagrams);
    const auto pieces = static_cast<double>(signing_.layout.fit(payload_.size()).pieces);
    return nanos(signing_.costs.block(count, count / pieces));
  }

  void push_arrived() {
    std::vector<flowsign_datagram> payloads;
    for (size_t i = pushed_; arrival(i) <= now_; ++i) {
      payloads.push_back({payload_.data(), payload_.size(), i});
    }
    size_t taken = 0;
    busy_ = signer_->push(payloads, clocks(), taken) == FLOWSIGN_BUSY;
    pushed_ += taken;
  }

  void submit(flowsign_job* job) {
    const size_t datagrams = signer_->counters()[FLOWSIGN_SIGNER_PENDING] - at_worker_;
    const Nanos start = jobs_.empty() ? now_ : jobs_.back().done_at;
    jobs_.push_back({job, start + block_time(datagrams), datagrams});
    at_worker_ += datagrams;
  }

  void finish_jobs() {
    for (; !jobs_.empty() && jobs_.front().done_at <= now_; jobs_.pop_front()) {
      at_worker_ -= jobs_.front().datagrams;
      flowsign_job_run(jobs_.front().job);
    }
  }

  void emit(std::span<const flowsign_datagram> block) {
    if (!on_worker()) now_ += block_time(block.size());
    totals_.blocks += 1;
    for (const flowsign_datagram& datagram : block) {
      left_at_[datagram.tag] = now_;
      totals_.datagrams += 1;
      totals_.trailer_bytes += static_cast<double>(datagram.size);
    }
  }

  Signing signing_;
  const Traffic& traffic_;
  core::Bytes payload_;
  std::unique_ptr<core::Signer> signer_;
  Nanos now_ = 0;
  size_t pushed_ = 0;
  bool busy_ = false;
  std::deque<Job> jobs_;
  size_t at_worker_ = 0;  // datagrams
  std::vector<Nanos> left_at_;
  Outcome totals_;
};

Traffic first_of(Traffic traffic, size_t payloads) {
  traffic.arrivals.resize(payloads);
  return traffic;
}

}  // namespace

TEST_CASE("the real signer's mean delay is within 10% of the model up to 80% load") {
  const uint32_t size = GENERATE(20, 200);  // 512 and 8 to a block, in these small datagrams
  const Gate gate = GENERATE(Gate::kOneBlock, Gate::kBacklog);
  const double load = GENERATE(0.2, 0.5, 0.8);
  CAPTURE(size, gate, load);
  const Signing signing{{.max_datagram = size == 20 ? 260U : 350U}, kFastCosts, 0, gate};
  const Traffic traffic = traffic_at(load, signing, size);
  const Prediction prediction = predict(signing, traffic);
  CHECK(prediction.modelled);
  CHECK(error_of(prediction.mean_delay,
                 RealSender(signing, first_of(traffic, 50'000)).run().mean_delay) < 0.1);
}

TEST_CASE("the simulation makes the real signer's blocks, at its times") {
  const uint32_t size = GENERATE(0, 1316, 1376, 1377, 30'000);
  const auto chaining = GENERATE(FLOWSIGN_CHAINING_TREE, FLOWSIGN_CHAINING_EACH);
  const auto [period, gate] =
      GENERATE(std::pair(0.0, Gate::kBacklog), std::pair(0.0, Gate::kOneBlock),
               std::pair(100e-6, Gate::kOneBlock));
  const Spacing spacing = GENERATE(Spacing::kPoisson, Spacing::kEven);
  const Signing signing{{.chaining = chaining}, kFastCosts, period, gate};
  CAPTURE(size, chaining, signing.period, signing.gate, spacing);
  const Traffic traffic = first_of(traffic_at(0.61, signing, size, spacing), 300);
  const Outcome real = RealSender(signing, traffic).run();
  const Outcome simulated = simulate(signing, traffic, traffic.rate);
  CHECK(simulated.datagrams == real.datagrams);
  CHECK(error_of(simulated.blocks, real.blocks) < 0.01);
  CHECK(error_of(simulated.trailer_bytes, real.trailer_bytes) < 0.01);
  CHECK(error_of(simulated.mean_delay, real.mean_delay) < 0.01);
}

TEST_CASE("the layout has room for exactly what the real signer has") {
  const auto chaining = GENERATE(FLOWSIGN_CHAINING_TREE, FLOWSIGN_CHAINING_SPLICED);
  const size_t signature_size = GENERATE(64, 272);
  const Traffic none = Traffic::recorded({{0, 0}, {1, 0}});
  for (const size_t max_datagram : {159, 160, 367, 368, 731, 732, 939, 940, 1472, 8972}) {
    const Layout layout{chaining, signature_size, max_datagram};
    CHECK(layout.room() == RealSender({layout}, none).room());
  }
}

TEST_CASE("spliced blocks, whose room varies, are predicted roughly") {
  const uint32_t size = GENERATE(600, 804, 1316);
  CAPTURE(size);
  const Signing signing{{.chaining = FLOWSIGN_CHAINING_SPLICED}, kFastCosts, 0.0003};
  const Traffic traffic =
      first_of(traffic_at(0.5, signing, size), 100'000 / signing.layout.fit(size).pieces);
  const Outcome real = RealSender(signing, traffic).run();
  const Outcome simulated = simulate(signing, traffic, traffic.rate);
  CHECK(simulated.datagrams == real.datagrams);
  CHECK(error_of(simulated.trailer_bytes, real.trailer_bytes) < 0.1);
  CHECK(error_of(simulated.cost(kFastCosts), real.cost(kFastCosts)) < 0.2);
}

}  // namespace flowsign::plan
