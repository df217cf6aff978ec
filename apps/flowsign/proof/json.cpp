#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>

#include <nlohmann/json.hpp>

#include "common/times.h"
#include "proof/describe.h"

namespace flowsign::tool {
namespace {

using ProofJson = nlohmann::ordered_json;

std::string hex_digits(core::ByteView bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string payload_base64(core::ByteView bytes) {
  constexpr int kVariant = sodium_base64_VARIANT_ORIGINAL;
  std::vector<char> text(sodium_base64_encoded_len(bytes.size(), kVariant));
  return sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(), kVariant);
}

ProofJson fork_json(const core::Proof& proof) {
  const core::ProofSection& first = proof.sections.front();
  ProofJson fork{{"key", hex_digits(first.fingerprint)},
                 {"log", hex_digits(first.log)},
                 {"tree", first.number},
                 {"first_leaf", proof.fork->begin},
                 {"last_leaf", proof.fork->end - 1}};
  for (const core::ProofSection& section : proof.sections) {
    fork["heads"].push_back(
        {{"size", section.size}, {"signed", format_time(section.seal->time())}});
  }
  return fork;
}

ProofJson message_json(const core::ProvedMessage& message) {
  return {{"key", hex_digits(message.fingerprint)},
          {"signed", format_time(message.fields.block.time)},
          {"session", message.fields.block.session},
          {"sequence", message.fields.sequence()},
          {"payload", payload_base64(message.payload)}};
}

}  // namespace

std::string proof_json(const core::Proof& proof, const core::ProofContent& content) {
  ProofJson json{{"stream", proof.stream},
                 {"signatures", content.signatures},
                 {"fork", proof.fork ? fork_json(proof) : ProofJson()},
                 {"complete", content.complete()},
                 {"messages", ProofJson::array()}};
  for (const auto& message : content.messages) json["messages"].push_back(message_json(message));
  return json.dump(-1, ' ', true, ProofJson::error_handler_t::replace) + '\n';
}

}  // namespace flowsign::tool
