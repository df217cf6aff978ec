// A signer and a verifier on simulated clocks, which keep all that they put out.
#pragma once

#include <functional>
#include <stdexcept>

#include "flow/chaining/layout.h"
#include "flow/settings.h"
#include "flow/signing/signer.h"
#include "flow/verifying/verifier.h"
#include "support/fake_key.h"

namespace flowsign::core::testing {

inline constexpr Nanos kStartOfTest = 1'800'000'000 * kSecond;
inline constexpr const char* kTestStream = "239.1.2.3:5000";
// With a fake key: the failed checks that a full budget holds, and a flood at five times the rate
// that could be checked.
inline constexpr uint64_t kChecksInABurst = limits::kBudgetBurst / FakePublicKey::kCheckTime;
inline constexpr int kForgeriesPerMillisecond = 5 * kMillisecond / FakePublicKey::kCheckTime;

using Wire = std::vector<Bytes>;

struct Clock {
  flowsign_time now{1000 * kSecond, kStartOfTest};

  void advance(Nanos duration) {
    now.monotonic_ns += duration;
    now.wall_ns += duration;
  }
};

template <typename T>
T value_of(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

// Distinct for each number, from 4 bytes up.
inline Bytes numbered_payload(uint32_t number, size_t size) {
  Bytes payload(size, static_cast<uint8_t>(number * 7 + 1));
  for (size_t i = 0; i < size; i += 61) payload[i] = static_cast<uint8_t>(i / 61);
  if (size >= 4) Writer(payload).u32(number);
  return payload;
}

inline FixedFields fields_of(ByteView datagram) {
  FixedFields fields{};
  if (!parse_fixed_fields(datagram, fields)) throw std::runtime_error("not a signed datagram");
  return fields;
}

// Jobs that wait until a test runs them, or until it ends.
struct JobShelf {
  JobShelf() = default;
  JobShelf(const JobShelf&) = delete;
  JobShelf& operator=(const JobShelf&) = delete;
  ~JobShelf() { run_all(); }

  void run(size_t index) {
    flowsign_job_run(jobs[index]);
    jobs.erase(jobs.begin() + static_cast<ptrdiff_t>(index));
  }

  void run_all() {
    while (!jobs.empty()) run(0);
  }

  std::vector<flowsign_job*> jobs;
};

class TestSigner : public JobShelf {
 public:
  using Adjust = std::function<void(flowsign_signer_settings&)>;

  TestSigner(const Clock& clock, SecretKeyRef key, const Adjust& adjust = {},
             const FlowTuning& tuning = {.seed = 1, .ticket_segments = 4})
      : clock_(clock) {
    flowsign_signer_settings settings = default_signer_settings();
    settings.stream = kTestStream;
    settings.user = this;
    settings.emit = [](void* user, const flowsign_datagram* datagrams, size_t count) {
      static_cast<TestSigner*>(user)->keep({datagrams, count});
    };
    settings.submit = [](void* user, flowsign_job* job) {
      static_cast<TestSigner*>(user)->jobs.push_back(job);
    };
    if (adjust) adjust(settings);
    signer_ = value_of(Signer::create(std::move(key), settings, tuning));
  }

  Signer* operator->() { return signer_.get(); }

  flowsign_status push(ByteView payload, uint64_t tag = 0) {
    const flowsign_datagram datagram{payload.data(), payload.size(), tag};
    size_t taken = 0;
    return signer_->push({&datagram, 1}, clock_.now, taken);
  }

  // Signs the next `count` numbered payloads, and returns all that has been emitted.
  Wire sign(size_t count, size_t size = 20) {
    for (size_t i = 0; i < count; ++i) {
      sent.push_back(numbered_payload(static_cast<uint32_t>(sent.size()), size));
      if (push(sent.back(), sent.size() - 1) != FLOWSIGN_OK) throw std::runtime_error("refused");
    }
    return flush();
  }

  Wire flush() {
    signer_->flush(clock_.now);
    return std::exchange(wire, {});
  }

  Wire tick() {
    signer_->tick(clock_.now);
    return std::exchange(wire, {});
  }

  uint64_t count(flowsign_signer_counter counter) const { return signer_->counters()[counter]; }

  Wire sent;
  Wire wire;
  std::vector<uint64_t> tags;
  std::vector<size_t> block_sizes;

 private:
  void keep(std::span<const flowsign_datagram> block) {
    block_sizes.push_back(block.size());
    for (const flowsign_datagram& datagram : block) {
      wire.emplace_back(datagram.data, datagram.data + datagram.size);
      tags.push_back(datagram.tag);
    }
  }

  const Clock& clock_;
  std::unique_ptr<Signer> signer_;
};

inline TrustList trusting(std::initializer_list<SecretKeyRef> keys) {
  TrustList trust;
  for (const SecretKeyRef& key : keys) trust.push_back({key->public_key()});
  return trust;
}

class TestVerifier : public JobShelf {
 public:
  using Adjust = std::function<void(flowsign_verifier_settings&)>;

  static void use_jobs(flowsign_verifier_settings& settings) {
    settings.submit = [](void* user, flowsign_job* job) {
      static_cast<TestVerifier*>(user)->jobs.push_back(job);
    };
  }

  static void keep_gaps(flowsign_verifier_settings& settings) {
    settings.gap = [](void* user, const flowsign_gap* gap) {
      static_cast<TestVerifier*>(user)->gaps.emplace_back(gap->first, gap->count);
    };
  }

  TestVerifier(const Clock& clock, const TrustList& trust, const Adjust& adjust = {},
               const FlowTuning& tuning = {.seed = 1})
      : clock_(clock) {
    flowsign_verifier_settings settings = default_verifier_settings();
    settings.stream = kTestStream;
    settings.user = this;
    settings.deliver = [](void* user, const flowsign_message* message) {
      auto& self = *static_cast<TestVerifier*>(user);
      self.delivered.emplace_back(message->data, message->data + message->size);
      self.origins.push_back(*message->origin);
      self.names.emplace_back(message->origin->name);
    };
    settings.report = [](void* user, const flowsign_report* report) {
      auto& self = *static_cast<TestVerifier*>(user);
      self.verdicts.push_back(report->verdict);
      self.judged_tags.push_back(report->datagram.tag);
    };
    if (adjust) adjust(settings);
    verifier_ = value_of(Verifier::create(index_of(trust), settings, tuning));
  }

  Verifier* operator->() { return verifier_.get(); }
  const Verifier& operator*() const { return *verifier_; }

  // In one call. Each datagram's tag is its number in order of arrival.
  void push(std::span<const Bytes> wire) {
    std::vector<flowsign_datagram> datagrams;
    for (const Bytes& bytes : wire) datagrams.push_back({bytes.data(), bytes.size(), arrived_++});
    verifier_->push(datagrams, clock_.now);
  }

  void push_singly(std::span<const Bytes> wire) {
    for (const Bytes& datagram : wire) push({&datagram, 1});
  }

  flowsign_verdict judge(const Bytes& datagram) {
    push({&datagram, 1});
    return verdicts.back();
  }

  bool raise(const Bytes& datagram, unsigned level = 0) {
    return verifier_->raise({datagram.data(), datagram.size(), 0}, level);
  }

  uint64_t count(flowsign_verifier_counter counter) const { return verifier_->counters()[counter]; }
  uint64_t count(flowsign_verdict verdict) const {
    return verifier_->statistics().verdicts()[verdict];
  }
  flowsign_sender_state state() const {
    return verifier_->senders().state(clock_.now.monotonic_ns);
  }
  uint64_t checks() const { return count(FLOWSIGN_VERIFIER_SIGNATURES_CHECKED); }

  Wire delivered;
  std::vector<flowsign_origin> origins;
  std::vector<std::string> names;
  std::vector<flowsign_verdict> verdicts;
  std::vector<uint64_t> judged_tags;
  std::vector<std::pair<uint32_t, uint32_t>> gaps;  // first and count

 private:
  const Clock& clock_;
  uint64_t arrived_ = 0;
  std::unique_ptr<Verifier> verifier_;
};

// A session's first block is always checked in full. This gets that out of a test's way.
inline void open_session(TestSigner& signer, TestVerifier& verifier) {
  verifier.push(signer.sign(1));
  signer.sent.clear();
  verifier.delivered.clear();
  verifier.origins.clear();
}

inline void splice(flowsign_signer_settings& settings) {
  settings.chaining = FLOWSIGN_CHAINING_SPLICED;
}

inline Bytes with_bit_flipped(Bytes datagram, size_t bit) {
  datagram[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
  return datagram;
}

inline Bytes with_block_fields(Bytes datagram, const std::function<void(BlockFields&)>& change) {
  BlockFields block = fields_of(datagram).block;
  change(block);
  Writer(MutableBytes(datagram).last(kFixedSize)).bytes(encode_block_fields(block));
  return datagram;
}

// As with_block_fields(), and signed again. For a tree-chained block of one leaf.
inline Bytes signed_with_fields(const Bytes& datagram, const FakeKey& key,
                                const std::function<void(BlockFields&)>& change) {
  Bytes changed = with_block_fields(datagram, change);
  const Packet packet = parse_packet(changed, 64).value();
  NodeHead head;
  write_leaf_head(head, packet.salt(), packet.fields.leaf.encode());
  Bytes message;
  write_block_message(message, key.checker->fingerprint(), kTestStream,
                      summarize(packet, to_node(sha256(head, packet.payload))));
  key.checker->forge(message, 0, MutableBytes(changed).last(64 + kFixedSize).first(64));
  return changed;
}

inline void append(Wire& wire, const Wire& more) {
  wire.insert(wire.end(), more.begin(), more.end());
}

}  // namespace flowsign::core::testing
