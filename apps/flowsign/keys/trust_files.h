// Trust files for a receiver that keeps running: reading them again, and what to warn about.
#pragma once

#include <algorithm>
#include <array>
#include <flowsign/keys.hpp>
#include <optional>

namespace flowsign::tool {

using Fingerprint = std::array<uint8_t, FLOWSIGN_FINGERPRINT_SIZE>;

inline Fingerprint fingerprint_at(const uint8_t* bytes) {
  Fingerprint fingerprint;
  std::copy_n(bytes, fingerprint.size(), fingerprint.begin());
  return fingerprint;
}

// Throws a Failure that names the file.
Trust read_trust_file(const std::string& path);
// The same, but a file that was emptied or deleted gives no keys. Refusing it would leave its old
// keys trusted.
Trust reread_trust_file(const std::string& path);
// Throws Failure if there would be too many keys.
void add_trust(Trust& trust, const Trust& more);
bool same_trust(const Trust& a, const Trust& b);
bool has_root(const Trust& trust);

// In the order of the file.
std::vector<Fingerprint> fingerprints_of(const Trust& trust);
// The ids of the keys that may sign or certify for `stream` at some time.
std::vector<std::string> key_ids_for(const Trust& trust, std::string_view stream);

// Says if no key is trusted for any stream.
std::optional<std::string> empty_trust_warning(const Trust& trust);
// Says if no key may sign `stream` now, or if a key's `stream=` looks like a slip for it.
std::optional<std::string> trust_warning(const Trust& trust, std::string_view stream,
                                         int64_t wall_ns);

// When the key with this fingerprint, or with null every key, may no longer sign `stream`:
// FLOWSIGN_NEVER without a `before=` date, and `wall_ns` if that is so already.
int64_t trust_end(const Trust& trust, std::string_view stream, const uint8_t* fingerprint,
                  int64_t wall_ns);

// Warns ahead of a `before=` date: daily at first, and more often as it nears.
class TrustEndWarning {
 public:
  std::optional<std::string> check(int64_t end_ns, int64_t wall_ns);

 private:
  int64_t end_ns_ = FLOWSIGN_NEVER;
  int64_t next_ns_ = 0;
};

}  // namespace flowsign::tool
