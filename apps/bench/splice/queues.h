// The queues as the benchmarks drive them: through the C API, with messages of 200 bytes.
#pragma once

#include <flowsign/queue.h>

#include <functional>
#include <memory>

#include "bench/harness/timing.h"
#include "sig/key.h"

namespace flowsign::bench {

inline constexpr size_t kMessageSize = 200;
inline constexpr core::Nanos kSigningTime = 1'800'000'000 * core::kSecond;

struct Style {
  const char* name;
  flowsign_chaining chaining;
};
inline constexpr Style kEach{"each", FLOWSIGN_CHAINING_EACH};
inline constexpr Style kMerkle{"Merkle", FLOWSIGN_CHAINING_TREE};
inline constexpr Style kSpliced{"spliced", FLOWSIGN_CHAINING_SPLICED};

struct NamedKey {
  const char* name;
  core::SecretKeyRef key;
};
// RSA, DSA, Ed25519 and eFFS, made once.
const std::vector<NamedKey>& paper_keys();
const core::SecretKeyRef& ed25519_key();

// A message, and then its receipt.
struct Signed {
  core::Bytes bytes;
  uint64_t tag;

  explicit Signed(const flowsign_signed_message& message);
};

class QueueSigner {
 public:
  using Emit = std::function<void(const flowsign_signed_message&)>;

  QueueSigner(core::SecretKeyRef key, Style style, Emit emit = nullptr);
  QueueSigner(const QueueSigner&) = delete;
  QueueSigner& operator=(const QueueSigner&) = delete;
  ~QueueSigner() { flowsign_sign_queue_free(queue_); }

  void submit(uint64_t tag = 0, const char* topic = "");
  void process();
  void sign_batch(size_t size);

 private:
  Emit emit_;
  std::array<uint8_t, kMessageSize> message_{};
  uint64_t submitted_ = 0;
  flowsign_sign_queue* queue_ = nullptr;
};

// A verdict other than acceptance ends the suite.
class QueueVerifier {
 public:
  using Accept = std::function<void(uint64_t tag)>;

  explicit QueueVerifier(const core::SecretKeyRef& key, Accept accept = nullptr);
  QueueVerifier(const QueueVerifier&) = delete;
  QueueVerifier& operator=(const QueueVerifier&) = delete;
  ~QueueVerifier() { flowsign_verify_queue_free(queue_); }

  void submit(const Signed& message, bool forced = false);
  void process();
  void force_all();
  // Forces all after every `group` messages.
  void verify(std::span<const Signed> messages, size_t group);
  size_t pending() const { return flowsign_verify_queue_pending(queue_); }
  uint64_t checks() const { return flowsign_verify_queue_signatures_checked(queue_); }

 private:
  Accept accept_;
  flowsign_verify_queue* queue_ = nullptr;
};

// Messages that were each a batch of their own. Spliced ones come from the middle of a tree of the
// default size, where paths have their usual length.
std::vector<Signed> signed_singly(const core::SecretKeyRef& key, Style style, size_t count);

// For work that cannot be repeated, and so is timed once.
double nanoseconds_of(const std::function<void()>& work);

}  // namespace flowsign::bench
