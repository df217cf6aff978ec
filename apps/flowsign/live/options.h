// What the flags of `send` and `recv` ask for.
#pragma once

#include <flowsign/net.h>

#include <optional>
#include <string>
#include <vector>

#include "live/rate.h"

namespace flowsign::tool {

// The endpoint that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

struct ServiceOptions {
  std::vector<std::string> endpoints;
  std::string stream;
  std::string stats_path;
  std::string metrics_path;
  bool no_offload = false;
  bool quiet = false;
};

struct SendOptions {
  SendOptions() { flowsign_signer_settings_init(&signing, sizeof signing); }

  ServiceOptions service;
  std::string key_path;
  flowsign_signer_settings signing{};
  bool rtp = false;
  uint32_t mtu = 0;
  int64_t pace_ns = 0;
  // For standard input.
  std::optional<size_t> record_size;
  bool lines = false;
  std::optional<Rate> rate;
};

struct RecvOptions {
  RecvOptions() { flowsign_verifier_settings_init(&verifying, sizeof verifying); }

  ServiceOptions service;
  std::vector<std::string> trust_paths;
  flowsign_verifier_settings verifying{};
  bool allow_weak_level = false;
  bool lines = false;
  bool until_finished = false;
  bool no_workers = false;
  std::string record_path;
};

// These return the exit code.
int run_send(const SendOptions& options);
int run_recv(const RecvOptions& options);

}  // namespace flowsign::tool
