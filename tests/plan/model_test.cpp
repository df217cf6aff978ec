#include "fixtures.h"

namespace flowsign::plan {

TEST_CASE("the model is within 10% of the simulation up to 80% load") {
  // Blocks of 1024, 8, 2 and 1; then 2, 8 and 50 pieces.
  const uint32_t size = GENERATE(200, 1316, 1360, 1376, 1472, 10'000, 65'507);
  const Costs costs = GENERATE(kFastCosts, kPaperCosts);
  const Gate gate = GENERATE(Gate::kOneBlock, Gate::kBacklog);
  const double load = GENERATE(0.05, 0.5, 0.8);
  CAPTURE(size, costs.signature, gate, load);
  const Signing signing{.costs = costs, .gate = gate};
  const Prediction prediction = predict(signing, traffic_at(load, signing, size));
  CHECK(prediction.modelled);
  CHECK(error_of(prediction.mean_delay, prediction.outcome.mean_delay) < 0.1);
}

TEST_CASE("with a constant service time the model gives the exact gated server") {
  const double a = GENERATE(0.01, 0.5, 1.0, 3.0, 200.0);
  const double exact = 1 + a / (a + std::exp(-a)) / 2;
  CHECK(error_of(*model_mean_delay({.signature = 1}, {1, 1024}, Gate::kOneBlock, a), exact) < 1e-5);
}

TEST_CASE("where nothing caps a block, the model is close to the paper's formula") {
  const double rate = GENERATE(100, 1'000, 10'000, 25'000);
  const Costs& costs = kPaperCosts;
  const double service =
      (costs.signature - 2 * costs.node) / (1 - rate * (costs.hash + 2 * costs.node));
  const double busy = 1 - std::exp(-rate * service);
  const double paper = service + service / 2 * busy / (busy + std::exp(-1.5 * rate * service));
  CHECK(error_of(*model_mean_delay(costs, {1, 1024}, Gate::kOneBlock, rate), paper) < 0.02);
}

TEST_CASE("a signature on each payload is M/D/1, and saturates at 244 a second") {
  const Signing each{{.chaining = FLOWSIGN_CHAINING_EACH}, {.signature = 4.1e-3}, 0.005};
  const auto at = [&](double rate) {
    return predict(each, Traffic::synthetic(Spacing::kPoisson, rate, 500));
  };
  CHECK(error_of(at(0.5 / 4.1e-3).mean_delay, 1.5 * 4.1e-3) < 1e-9);
  CHECK(at(243).stable);
  CHECK_FALSE(at(244).stable);
  CHECK(std::isinf(at(244).mean_delay));
}

TEST_CASE("costs of zero delay nothing, at any rate") {
  const Spacing spacing = GENERATE(Spacing::kPoisson, Spacing::kEven);
  const Prediction prediction = predict({}, Traffic::synthetic(spacing, 1e9, 1316));
  CHECK(prediction.stable);
  CHECK(prediction.mean_delay == 0);
  CHECK(prediction.worst_delay == 0);
  CHECK(std::isinf(prediction.highest_rate));
}

TEST_CASE("delay grows with load all the way to saturation") {
  const uint32_t size = GENERATE(200, 1316);
  const Signing signing{.costs = kPaperCosts};
  double before = 0;
  for (const double load : {0.9, 0.99, 0.999'999}) {
    const Prediction prediction = predict(signing, traffic_at(load, signing, size));
    CHECK(prediction.stable);
    CHECK(prediction.mean_delay > before);
    CHECK(prediction.worst_delay >= prediction.mean_delay);
    before = prediction.mean_delay;
  }
  CHECK_FALSE(predict(signing, traffic_at(1, signing, size)).stable);
}

TEST_CASE("an even flow waits as Wong and Lam say") {
  // Five payloads a block wait 5, 4, 3, 2 and 1 ms for it to close, and 2 ms for its signature.
  const Prediction prediction = predict({.costs = {.signature = 0.002}, .period = 0.005},
                                        Traffic::synthetic(Spacing::kEven, 1000, 200));
  CHECK(error_of(prediction.outcome.blocks, 0.2) < 1e-9);
  CHECK(error_of(prediction.mean_delay, 0.005) < 1e-6);
  CHECK(error_of(prediction.worst_delay, 0.007) < 1e-6);
  CHECK(error_of(prediction.outcome.trailer_bytes, 96 + 3 * 16) < 1e-9);
}

TEST_CASE("a period shorter than a signature limits the rate") {
  // A block takes 1 ms to fill and 1/rate to begin, and together they must cover 4 ms.
  const Prediction prediction = predict({.costs = {.signature = 0.004}, .period = 0.001},
                                        Traffic::synthetic(Spacing::kPoisson, 1000, 200));
  CHECK_FALSE(prediction.stable);
  CHECK(error_of(prediction.highest_rate, 1 / 0.003) < 0.01);
}

TEST_CASE("a recorded burst queues, and its sizes decide its blocks") {
  // Eight share a block, one of 1376 bytes goes alone, and the last finds the signer idle.
  std::vector<Arrival> arrivals{{100, 10}};
  arrivals.insert(arrivals.end(), 8, {0, 1316});
  arrivals.push_back({0, 1376});
  const Prediction prediction = predict({.costs = {.signature = 1}}, Traffic::recorded(arrivals));
  CHECK(prediction.stable);
  CHECK(error_of(prediction.mean_delay, (8 * 1 + 2 + 1) / 10.0) < 1e-9);
  CHECK(prediction.worst_delay == 2);
  CHECK(error_of(prediction.highest_rate, 10 / 3.0) < 1e-9);
}

}  // namespace flowsign::plan
