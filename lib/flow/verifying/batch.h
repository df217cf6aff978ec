// The array that a push is parsed into. Each step of the verifier is one pass over it.
#pragma once

#include "base/datagram_ring.h"
#include "flow/verifying/state/sender.h"

namespace flowsign::core {

class CheckJob;

// What `prove` found out about one datagram. Until it finds anything, nothing can be accepted.
struct ProofOutcome {
  flowsign_verdict verdict = FLOWSIGN_OVER_BUDGET;
  unsigned level = 0;  // of the signature that was actually checked
  KeyPeriod period;
};

// One datagram. The comments name the step that writes each field.
struct Received {
  flowsign_datagram datagram;
  uint32_t payload_size;      // parse
  uint32_t sequence;          // parse
  LeafWord leaf;              // parse
  bool is_new_certificate;    // parse, for an announcement: the verifier has learned from it
  bool hashed;                // hash
  bool contradicts_cache;     // prove: a fully checked block with this number has other bytes
  flowsign_verdict screened;  // parse and screen: ACCEPTED means that it may go on to `prove`
  flowsign_verdict verdict;   // commit
  ReplayWindow::Gap gap;      // commit: the numbers that it shows to be missing
  Digest hash;                // hash: of the leaf
  ProofOutcome proof;         // prove

  ByteView bytes() const { return {datagram.data, datagram.size}; }
  ByteView payload() const { return {datagram.data, payload_size}; }
  Branch branch() const { return {leaf.position, hash.data(), datagram.data + payload_size}; }
  bool is_new() const { return screened == FLOWSIGN_ACCEPTED; }
  bool needs_proof() const { return hashed && proof.verdict == FLOWSIGN_OVER_BUDGET; }
};

// Neighbouring datagrams that repeat the same block's trailer, in rising order. They share one
// parse, one test of key and age, and one signature.
struct Run {
  static constexpr size_t kMaxSize = NodeHasher::kBatch;

  std::span<Received> datagrams;
  Packet packet;     // the first datagram, parsed
  Sender* sender;    // whose key its hint names; null if it did not parse
  bool shares_hint;  // with another trusted key
  Nanos arrived_at;
  bool is_resent;             // the user asked for it again
  const TrustEntry* allowed;  // screen: what lets the key sign it
  Digest history_root;        // spliced chaining, where a run is one datagram

  // The working state of `prove`.
  bool ticket_in_reach;
  bool has_free_check;  // it is the first to show its ticket, or to match a commitment
  bool held;            // the budget refused it, but its block may yet be verified
  Nanos charged;        // to the open budget
  std::shared_ptr<CheckJob> job;
  size_t job_slot;

  const BlockFields& block() const { return packet.fields.block; }
  bool spliced() const { return packet.fields.chaining == Chaining::kSpliced; }
  Session* session() const { return sender->sessions.find(block().session); }
  bool fills_gap() const {
    const Session* known = is_resent ? session() : nullptr;
    return known != nullptr && known->window.is_in_gap(packet.fields.sequence());
  }
  // The datagram that a signature check would be made for, or null.
  Received* first_to_check() const {
    const auto found = std::ranges::find_if(datagrams, [](const Received& datagram) {
      return datagram.is_new() && datagram.needs_proof();
    });
    return found != datagrams.end() ? &*found : nullptr;
  }
};

// The datagrams that have no verdict yet, in order of arrival. Usually it is empty between calls.
// While datagrams wait for a splice, a job or their block, it keeps copies of them.
class Batch {
 public:
  std::span<Run> runs() { return std::span(runs_).subspan(first_run_); }
  bool empty() const { return first_run_ == runs_.size(); }

  // The caller must then divide the returned datagrams among new runs, in order.
  std::span<Received> add(std::span<const flowsign_datagram> datagrams);
  Run& add_run() { return runs_.emplace_back(); }
  void drop_first(size_t runs);

  // Copies the datagrams that still lie in the caller's memory. False if they do not all fit.
  [[nodiscard]] bool copy_in();
  // Forgets the runs, and returns their copied datagrams to be parsed again.
  std::span<Received> start_over();

 private:
  void point_runs_at_datagrams();

  std::vector<Received> datagrams_;
  std::vector<Run> runs_;
  size_t first_datagram_ = 0;
  size_t first_run_ = 0;
  DatagramRing copies_{limits::kBacklogBytes, limits::kBacklogDatagrams};
};

}  // namespace flowsign::core
