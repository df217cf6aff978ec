// Each of the paper's speed-ups, alone and together, on the same plain integers.
#include "bench/effs/cases.h"
#include "bench/effs/comparison/ffs.h"
#include "bench/effs/tables.h"

namespace flowsign::bench {
namespace {

struct Variant {
  std::string name;
  bool small_key;
  bool crt;
  unsigned table_bits;
};

}  // namespace

Table ffs_speedup_table() {
  const std::vector<Variant> variants{
      {"basic FFS", false, false, 1},
      {"small verification key", true, false, 1},
      {"CRT", false, true, 1},
      {"4-bit tables", false, false, 4},
      {"8-bit tables", false, false, 8},
      {"CRT and 8-bit tables", false, true, 8},
      {"all, 4-bit tables", true, true, 4},
      {"all, 8-bit tables", true, true, 8},
  };
  const comparison::FactoredModulus modulus(2048);
  const comparison::FfsKey large(modulus, false);
  const comparison::FfsKey small(modulus, true);
  std::vector<Case> cases;
  for (const Variant& variant : variants) {
    const auto ffs = std::make_shared<comparison::Ffs>(variant.small_key ? small : large,
                                                       variant.crt, variant.table_bits);
    const auto sign = [ffs] { return ffs->sign(kMessage); };
    // A signature's cost varies with its challenge, and the best round would pick the cheapest.
    constexpr size_t kBatch = 32;
    cases.push_back({variant.name + " sign",
                     [sign] {
                       for (size_t i = 0; i < kBatch; ++i) keep(sign());
                     },
                     kBatch});
    cases.push_back(check_case(variant.name + " verify", sign, [ffs](const auto& signature) {
      return ffs->verify(kMessage, signature);
    }));
  }
  const Timings ns = time_cases(cases, std::chrono::seconds(1));

  Table table{"The speed-ups of eFFS against basic FFS: 2048 bits, k = 128, t = 1",
              {"variant", "sign (µs)", "sign speed-up", "verify (µs)", "verify speed-up"}};
  for (const Variant& variant : variants) {
    auto& row = table.rows.emplace_back(std::vector<Cell>{variant.name});
    for (const char* step : {" sign", " verify"}) {
      row.emplace_back(microseconds(ns, variant.name + step), 1);
      row.emplace_back(ns.at(variants.front().name + step) / ns.at(variant.name + step), 1);
    }
  }
  table.notes = {"All on GMP's mpz, without a self-check and not in constant time."};
  return table;
}

}  // namespace flowsign::bench
