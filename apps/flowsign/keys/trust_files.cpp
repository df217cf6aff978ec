#include "keys/trust_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/limits/keys.h"
#include "base/secret_text.h"
#include "capi/keys/handles.h"
#include "common/failure.h"
#include "common/text.h"
#include "common/times.h"
#include "keys/key_files.h"
#include "sig/dates.h"
#include "sig/entries.h"
#include "sig/key_line.h"

namespace flowsign::tool {
namespace {

constexpr int64_t kTrustEndNotice = 30 * kDay;

bool has_only_comments(std::string_view text) {
  if (core::holds_secret_key(text)) return false;
  while (!text.empty()) {
    const size_t size = text.starts_with('#') ? text.find_first_of("\r\n") : core::space_size(text);
    if (size == 0) return false;
    text.remove_prefix(std::min(size, text.size()));
  }
  return true;
}

Trust parse_trust_text(std::string_view text, const std::string& path) try {
  Trust trust;
  trust.parse(text);
  return trust;
} catch (const Error& error) {
  throw Failure(quote(path) + ": " + error.what());
}

// How `written` was probably meant to name `stream`, or null.
const char* likely_slip(std::string_view written, std::string_view stream) {
  const size_t at = written.find(stream);
  if (at == std::string_view::npos) return nullptr;
  const std::string_view before = written.substr(0, at);
  const std::string_view after = written.substr(at + stream.size());
  if ((before.empty() || before.ends_with(',')) && (after.empty() || after.starts_with(','))) {
    return "a comma does not separate names: write stream= once for each";
  }
  constexpr std::array<std::string_view, 6> kQuotes{"'", "`", "“", "”", "‘", "„"};
  if (std::ranges::count(kQuotes, before) != 0) {
    return "those quotes are part of the name: use plain double quotes, or none";
  }
  const bool url = before.starts_with("udp://") || before.starts_with("rtp://");
  if (url && (after.empty() || after.starts_with('?') || after == "/")) {
    return "a stream name is not an endpoint: write the name alone";
  }
  return nullptr;
}

std::optional<std::string> slip_warning(const core::TrustedKey& key, std::string_view stream) {
  for (const core::TrustEntry& entry : key.entries) {
    for (const std::string& written : entry.streams) {
      if (const char* slip = likely_slip(written, stream)) {
        return fmt::format("key {} is limited to the stream {}, and {}",
                           key_id(key.fingerprint.data()), quote(written), slip);
      }
    }
  }
  return std::nullopt;
}

// A root's limits bound every key that it certifies.
std::vector<const core::TrustedKey*> keys_and_roots(const core::TrustIndex& index) {
  std::vector<const core::TrustedKey*> all;
  for (const auto keys : {index.keys(), index.roots()}) {
    for (const core::TrustedKey& key : keys) all.push_back(&key);
  }
  return all;
}

// One line's span may begin where another's ends.
int64_t end_of(const core::TrustedKey& key, std::string_view stream, int64_t from_ns) {
  for (bool extended = true; extended;) {
    extended = false;
    for (const core::TrustEntry& entry : key.entries) {
      if (!entry.dates.contains(from_ns) || !entry.allows_stream(stream)) continue;
      from_ns = entry.dates.end;
      extended = true;
    }
  }
  return from_ns;
}

}  // namespace

Trust read_trust_file(const std::string& path) {
  return parse_trust_text(core::text_of(read_key_file(path).view()), path);
}

Trust reread_trust_file(const std::string& path) {
  std::error_code ignored;
  const auto type = std::filesystem::status(path, ignored).type();
  if (type == std::filesystem::file_type::not_found) return {};
  const core::SecretBytes bytes = read_key_file(path);
  const std::string_view text = core::text_of(bytes.view());
  // A pipe, as from the shell's <(...), is empty only because it has been read.
  if (type != std::filesystem::file_type::fifo && has_only_comments(text)) return {};
  return parse_trust_text(text, path);
}

void add_trust(Trust& trust, const Trust& more) {
  if (trust.get()->entries().size() + more.get()->entries().size() > core::kMaxTrustedKeys) {
    throw Failure(fmt::format("more than {} keys in all", core::kMaxTrustedKeys));
  }
  trust.get()->add(more.get()->entries());
}

bool same_trust(const Trust& a, const Trust& b) {
  return a.get()->entries() == b.get()->entries();
}

bool has_root(const Trust& trust) {
  return !trust.get()->index()->roots().empty();
}

std::vector<Fingerprint> fingerprints_of(const Trust& trust) {
  std::vector<Fingerprint> fingerprints;
  for (const core::TrustEntry& entry : trust.get()->entries()) {
    std::ranges::copy(entry.fingerprint(), fingerprints.emplace_back().begin());
  }
  return fingerprints;
}

std::vector<std::string> key_ids_for(const Trust& trust, std::string_view stream) {
  std::vector<std::string> ids;
  const core::TrustRef index = trust.get()->index();
  for (const core::TrustedKey* key : keys_and_roots(*index)) {
    if (key->has_stream(stream)) ids.push_back(key_id(key->fingerprint.data()));
  }
  return ids;
}

std::optional<std::string> empty_trust_warning(const Trust& trust) {
  const core::TrustRef index = trust.get()->index();
  if (!index->keys().empty() || !index->roots().empty()) return std::nullopt;
  return "no key is trusted, so nothing is delivered until a reload adds one";
}

std::optional<std::string> trust_warning(const Trust& trust, std::string_view stream,
                                         int64_t wall_ns) {
  if (auto warning = empty_trust_warning(trust)) return warning;
  const core::TrustRef index = trust.get()->index();
  std::optional<std::string> slip;
  bool named = false;
  bool usable = false;
  const std::vector<const core::TrustedKey*> keys = keys_and_roots(*index);
  for (const core::TrustedKey* each : keys) {
    const core::TrustedKey& key = *each;
    if (key.has_stream(stream)) {
      named = true;
      usable = usable || key.may_sign(stream, wall_ns);
    } else if (!slip) {
      slip = slip_warning(key, stream);
    }
  }
  if (usable) return slip;
  const std::string start =
      "no trusted key may sign the stream " + quote(stream) + ", so nothing is delivered: ";
  if (slip) return start + *slip;
  if (named) return start + "the from= and before= dates leave out " + core::format_date(wall_ns);
  return start + "each is limited to others, such as " +
         quote(keys.front()->entries.front().streams.front());
}

int64_t trust_end(const Trust& trust, std::string_view stream, const uint8_t* fingerprint,
                  int64_t wall_ns) {
  const core::TrustRef index = trust.get()->index();
  if (fingerprint != nullptr) {
    const core::TrustedKey* key = index->find({fingerprint, FLOWSIGN_FINGERPRINT_SIZE});
    return key != nullptr ? end_of(*key, stream, wall_ns) : wall_ns;
  }
  int64_t end_ns = wall_ns;
  for (const core::TrustedKey* key : keys_and_roots(*index)) {
    end_ns = std::max(end_ns, end_of(*key, stream, wall_ns));
    if (end_ns == FLOWSIGN_NEVER) break;
  }
  return end_ns;
}

std::optional<std::string> TrustEndWarning::check(int64_t end_ns, int64_t wall_ns) {
  const int64_t left = end_ns - wall_ns;
  if (left <= 0) {
    if (std::exchange(end_ns_, FLOWSIGN_NEVER) > wall_ns) return std::nullopt;
    return "a before= date in the trust file has passed, so that key's packets are now rejected";
  }
  const bool moved = std::exchange(end_ns_, end_ns) != end_ns;
  if (left > kTrustEndNotice || (!moved && wall_ns < next_ns_)) return std::nullopt;
  next_ns_ = wall_ns + std::clamp(left / 8, kMinute, kDay);
  return fmt::format(
      "trust in the sender's key ends in {}, at its before= date {}: move that date, or change "
      "to another key before then",
      core::format_span(left), core::format_date(end_ns));
}

}  // namespace flowsign::tool
