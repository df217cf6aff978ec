#include "proof/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "capture/report_text.h"
#include "common/text.h"
#include "common/times.h"
#include "keys/key_files.h"
#include "sig/key_line.h"

namespace flowsign::tool {
namespace {

constexpr size_t kPreviewWidth = 44;

// A byte that is not text takes four columns.
std::string payload_preview(std::string_view payload) {
  std::string_view shown = payload.substr(0, kPreviewWidth);
  while (quote(shown).size() > kPreviewWidth) shown.remove_suffix((shown.size() + 3) / 4);
  return quote(shown) + (shown.size() < payload.size() ? "..." : "");
}

std::string signer_fields(const core::Proof& proof) {
  std::string text = field_line("stream", quote(proof.stream));
  std::set<core::Digest> listed;
  for (const core::ProofSection& section : proof.sections) {
    // Anyone can append a signed head of another key, which then speaks for nothing.
    if (!proof.fork && section.records.empty()) continue;
    if (listed.insert(section.fingerprint).second) {
      text += field_line("key", key_id(section.fingerprint.data()));
    }
  }
  return text;
}

std::string fork_fields(const core::Proof& proof) {
  const core::ProofSection& first = proof.sections.front();
  std::string text =
      field_line("log", fmt::format("{:02x}, tree {}", fmt::join(first.log, ""), first.number)) +
      field_line("differ in",
                 fmt::format("leaves {} to {}", proof.fork->begin, proof.fork->end - 1));
  for (const core::ProofSection& section : proof.sections) {
    text += field_line(
        "head", fmt::format("size {}, signed {}", section.size, format_time(section.seal->time())));
  }
  return text;
}

std::string completeness(const core::ProofContent& content) {
  if (content.complete()) return "yes: nothing from the first message to the last is left out";
  std::string text = "no: " + counted(content.gaps, "gap");
  if (content.stray_pieces > 0) {
    text += ", and " + counted(content.stray_pieces, "piece") + " without the rest";
  }
  return text;
}

std::string message_fields(const core::ProofContent& content) {
  std::string text;
  if (!content.messages.empty()) {
    const auto [first, last] = std::ranges::minmax_element(
        content.messages, {}, [](const auto& message) { return message.fields.block.time; });
    text = field_line("signed", format_time(first->fields.block.time) + " to " +
                                    format_time(last->fields.block.time));
  }
  return text + field_line("complete", completeness(content));
}

}  // namespace

std::string describe_proof(core::Bytes bytes, const std::string& path) {
  const ProofFile file(std::move(bytes), path);
  return proof_summary(file, core::content_of(file.proof())) +
         field_line("checked", "no: flowsign check does that");
}

std::string proof_summary(const ProofFile& file, const core::ProofContent& content) {
  const core::Proof& proof = file.proof();
  const std::string subject = proof.fork ? "a fork" : counted(content.messages.size(), "message");
  return fmt::format("proof of {}: {}, {}\n", subject, counted(file.size(), "byte"),
                     counted(content.signatures, "signature")) +
         signer_fields(proof) + (proof.fork ? fork_fields(proof) : message_fields(content));
}

std::string message_table(const core::ProofContent& content) {
  const auto& messages = content.messages;
  const bool several_keys = std::ranges::any_of(messages, [&](const auto& message) {
    return message.fingerprint != messages.front().fingerprint;
  });
  const auto key_cell = [&](const std::string& text) {
    return several_keys ? fmt::format("{:<16}  ", text) : "";
  };
  std::string text = fmt::format("{:<24}  {}{:<8}  {:>10}  {:>5}  payload\n", "signed",
                                 key_cell("key"), "session", "sequence", "bytes");
  for (const core::ProvedMessage& message : messages) {
    const core::BlockFields& block = message.fields.block;
    const std::string_view payload = core::text_of(message.payload);
    text += fmt::format("{:<24}  {}{:08x}  {:>10}  {:>5}  {}\n", format_time(block.time),
                        key_cell(key_id(message.fingerprint.data())), block.session,
                        message.fields.sequence(), payload.size(), payload_preview(payload));
  }
  return text;
}

}  // namespace flowsign::tool
