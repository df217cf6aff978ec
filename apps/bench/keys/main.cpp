// The four forward-secure compositions over four base schemes.
#include <fmt/format.h>

#include "bench/effs/comparison/schemes.h"
#include "bench/harness/suite.h"
#include "bench/keys/bases.h"
#include "bench/keys/costs.h"
#include "sig/ed25519.h"

namespace flowsign::bench {
namespace {

// RSA keys are so slow to make that all four bases fit a short run only with few periods.
constexpr unsigned kShortDepth = 4;
constexpr unsigned kUsualDepth = 15;
constexpr uint32_t kStepsWalked = 2048;

struct Measured {
  std::string base;
  std::string composition;
  KeyCosts costs;
};
using Results = std::vector<Measured>;

void measure_base(Results& results, const char* name, const core::BaseScheme& base,
                  unsigned depth) {
  for (const auto& [composition, make] :
       {std::pair{"Bellare–Miner", &core::make_certificate_tree},
        std::pair{"iterated sum", &core::make_iterated_sum},
        std::pair{"product", &core::make_product}, std::pair{"MMM", &core::make_mmm}}) {
    results.push_back({name, composition, measure_costs(make(base, depth), kStepsWalked)});
  }
}

const Results& short_lives() {
  static Results results;
  if (results.empty()) {
    measure_base(results, "RSA-2048", rsa_base(), kShortDepth);
    measure_base(results, "DSA-2048", comparison::dsa_base(), kShortDepth);
    measure_base(results, "ECDSA P-256", ecdsa_base(), kShortDepth);
    measure_base(results, "Ed25519", core::ed25519_base(), kShortDepth);
  }
  return results;
}

const Results& usual_lives() {
  static Results results;
  if (results.empty()) measure_base(results, "Ed25519", core::ed25519_base(), kUsualDepth);
  return results;
}

Cell in_micros(double nanos) {
  return {nanos / 1e3, 1};
}

Cell in_millis(double nanos) {
  return {nanos / 1e6, 2};
}

Table cost_table(const Results& results, unsigned depth) {
  Table table{
      .title = fmt::format("Forward-secure keys of {} periods", 1U << depth),
      .columns = {"base", "construction", "generate (ms)", "update (ms)", "longest update (ms)",
                  "sign (µs)", "first verify (µs)", "verify (µs)", "signature (B)", "secret (B)"}};
  for (const auto& [base, composition, costs] : results) {
    table.rows.push_back({base, composition, in_millis(costs.generate), in_millis(costs.update),
                          in_millis(costs.longest_update), in_micros(costs.sign),
                          in_micros(costs.first_verify), in_micros(costs.verify),
                          costs.signature_size, costs.secret_size});
  }
  table.notes = {
      fmt::format("Update is the mean of the first {} steps. MMM has one period less.",
                  std::min(kStepsWalked, (1U << depth) - 1)),
      "Sign, verify and sizes are at the middle of the key's life. A first verify checks the "
      "period's key too.",
      "Every public key is a 32-byte root. A secret holds each base key as its seed."};
  return table;
}

Table metric_table(const Results& results, unsigned depth) {
  Table table{
      .title = fmt::format("M1, M2 and M3 for keys of {} periods (µs)", 1U << depth),
      .columns = {"base", "construction", "M1(1)", "M1(100)", "M2(1)", "M2(1000)", "M3(1, 1)",
                  "M3(1, 1000)", "M3(100, 1000)"},
      .notes = {
          "M1(R1) = verify + sign/R1. M2(R2) = sign + update/R2. M3(R1, R2) = verify + M2/R1.",
          "R1 is verifications a signature, and R2 signatures an update. Each verify is a "
          "first one."}};
  for (const auto& [base, composition, costs] : results) {
    table.rows.push_back({base, composition, in_micros(costs.m1(1)), in_micros(costs.m1(100)),
                          in_micros(costs.m2(1)), in_micros(costs.m2(1000)),
                          in_micros(costs.m3(1, 1)), in_micros(costs.m3(1, 1000)),
                          in_micros(costs.m3(100, 1000))});
  }
  return table;
}

}  // namespace
}  // namespace flowsign::bench

int main(int argc, char** argv) {
  using namespace flowsign::bench;
  return run_suite(argc, argv,
                   {{"forward", [] { return cost_table(usual_lives(), kUsualDepth); }},
                    {"forward-metrics", [] { return metric_table(usual_lives(), kUsualDepth); }},
                    {"bases", [] { return cost_table(short_lives(), kShortDepth); }},
                    {"bases-metrics", [] { return metric_table(short_lives(), kShortDepth); }}});
}
