// eFFS beside every other scheme: sizes, times and flow rates.
#include "bench/effs/comparison/schemes.h"

#include "bench/effs/cases.h"
#include "bench/effs/tables.h"

namespace flowsign::bench {
namespace {

comparison::Scheme product_scheme(flowsign_scheme scheme) {
  const core::SecretKeyRef key = product_key(scheme);
  return {key, key->material().size(), key->public_key()->material().size()};
}

void add_scheme_cases(std::vector<Case>& cases, const std::string& name,
                      const core::SecretKeyRef& key) {
  const core::PublicKeyRef checker = key->public_key();
  const auto sign = [key, size = checker->signature_size()] {
    core::Bytes signature(size);
    require(key->sign(kMessage, signature), "a scheme failed to sign");
    return signature;
  };
  const auto verify = [checker](const core::Bytes& signature) {
    return checker->verify(kMessage, signature, 1).has_value();
  };
  cases.push_back({name + " sign", [sign] { keep(sign()); }});
  cases.push_back(check_case(name + " verify", sign, verify, 4));
  add_flow_cases(cases, name + " flow", key, {16, 2}, 1024);
}

}  // namespace

Table scheme_table() {
  const std::vector<std::pair<std::string, comparison::Scheme>> schemes{
      {"eFFS-2048", product_scheme(FLOWSIGN_EFFS)},
      {"RSA-2048", product_scheme(FLOWSIGN_RSA)},
      {"Rabin-2048", comparison::make_rabin()},
      {"DSA-2048", comparison::make_dsa()},
      {"ElGamal-2048", comparison::make_elgamal()},
      {"ECDSA P-256", product_scheme(FLOWSIGN_ECDSA)},
      {"Ed25519", product_scheme(FLOWSIGN_ED25519)},
  };
  std::vector<Case> cases;
  for (const auto& [name, scheme] : schemes) add_scheme_cases(cases, name, scheme.key);
  const Timings ns = time_cases(cases, std::chrono::seconds(2));

  Table table{"Signature schemes",
              {"scheme", "secret key (B)", "public key (B)", "signature (B)", "sign (µs)",
               "verify (µs)", "flow signed (packets/s)", "flow verified (packets/s)"}};
  for (const auto& [name, scheme] : schemes) {
    table.rows.push_back({name,
                          scheme.secret_size,
                          scheme.public_size,
                          scheme.key->public_key()->signature_size(),
                          {microseconds(ns, name + " sign"), 1},
                          {microseconds(ns, name + " verify"), 1},
                          {1e9 / ns.at(name + " flow sign"), 0},
                          {1e9 / ns.at(name + " flow verify"), 0}});
  }
  table.notes = {"Flows are the paper's: 1024-byte packets, 16 a block, degree 2.",
                 "Keys are as stored. An eFFS signer rebuilds its secrets and tables from them."};
  return table;
}

}  // namespace flowsign::bench
