// What the tables of this suite time.
#pragma once

#include <memory>

#include "bench/effs/comparison/chaining.h"
#include "bench/harness/timing.h"
#include "sig/generate.h"

namespace flowsign::bench {

// About as long as what a block's signature covers.
inline const core::Bytes kMessage(112, 0x47);

inline double microseconds(const Timings& ns, const std::string& name) {
  return ns.at(name) / 1e3;
}

// The time of a check depends on the signature, so each call checks several.
template <typename Sign, typename Verify>
Case check_case(std::string name, Sign sign, Verify verify, size_t count = 32) {
  std::vector<decltype(sign())> signatures;
  while (signatures.size() < count) signatures.push_back(sign());
  return {std::move(name),
          [signatures, verify] {
            for (const auto& signature : signatures) require(verify(signature), "a check failed");
          },
          count};
}

inline core::SecretKeyRef product_key(flowsign_scheme scheme) {
  flowsign_key_settings settings = core::default_key_settings();
  settings.scheme = scheme;
  const auto key = core::generate_key(settings);
  require(static_cast<bool>(key), "a key could not be made");
  return *key;
}

// Adds "NAME sign" and "NAME verify", for each packet of a flow without loss.
void add_flow_cases(std::vector<Case>& cases, const std::string& name,
                    const core::SecretKeyRef& key, const comparison::ChainShape& shape,
                    size_t packet_size);

}  // namespace flowsign::bench
