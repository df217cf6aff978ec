// Usage: endurance [PACKETS]
// Months of a flow in minutes: sessions and ticket chains that run out, restarts, copied senders,
// suspended receivers, wrong clocks, revoked keys, loss, replays and forgeries. It fails on any
// wrong verdict, or if memory grows.
#include <malloc.h>

#include <cstdio>
#include <deque>

#include "support/flow_ends.h"
#include "support/process_copy.h"
#include "wire/ticket.h"

namespace flowsign::core::testing {
namespace {

constexpr uint64_t kPacketsPerRestart = 5'000;  // in the second half; the first has none
constexpr uint64_t kPacketsPerClockStep = 1'000'000;
// More than 30 s, so that the receiver has taken up one step of its clock before the next.
constexpr uint64_t kPacketsPerIncident = 33'000;
constexpr uint64_t kShortSession = 20'000;
constexpr Nanos kHour = 3600 * kSecond;

size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Endurance {
 public:
  explicit Endurance(uint64_t packets) : packets_(packets) { restart(); }

  bool run() {
    size_t warm_heap = 0;
    size_t final_heap = 0;
    for (uint64_t sent = 0; sent < packets_; ++sent) {
      if (sent > packets_ / 2 && sent % kPacketsPerRestart == 1) restart();
      if (sent % kPacketsPerClockStep == 777) step_a_clock(sent > packets_ / 2);
      if (sent % kPacketsPerClockStep % kPacketsPerIncident == kPacketsPerIncident - 1) incident();
      if (sent % 1000 == 0) {
        size_t& peak = sent <= packets_ / 10 * 9 ? warm_heap : final_heap;
        peak = std::max(peak, heap_in_use());
      }
      send(sent);
    }
    const uint64_t lost = verifier_.count(FLOWSIGN_VERIFIER_LOST);
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, uint64_t>>{
             {"payloads", packets_},
             {"accepted", verifier_.count(FLOWSIGN_ACCEPTED)},
             {"lost", lost},
             {"replays and forgeries", attacks_},
             {"restarts", restarts_ - 1},
             {"clock steps", steps_},
             {"copies of the sender", copies_},
             {"suspensions", suspensions_},
             {"clocks corrected", corrections_},
             {"keys revoked", revocations_},
             {"sessions", verifier_.count(FLOWSIGN_VERIFIER_SESSIONS)},
             {"sessions that ran out", exhausted_sessions_},
             {"ticket chains that ran out", exhausted_chains_},
             {"most heap bytes to 90%", warm_heap},
             {"most heap bytes after", final_heap},
             {"wrong verdicts", wrong_},
         }) {
      std::printf("%-28s %s\n", name, std::to_string(value).c_str());
    }
    return wrong_ == 0 && exhausted_sessions_ > 0 && exhausted_chains_ > 0 && revocations_ > 0 &&
           lost == expected_lost_ && final_heap <= warm_heap + warm_heap / 20;
  }

 private:
  void restart(bool seeded = true) {
    ++restarts_;
    FlowTuning tuning{.seed = seeded ? std::optional(restarts_) : std::nullopt};
    // 2^32 numbers would take 43 such runs, so some sessions start near their end. The others last
    // through several incidents.
    if (restarts_ % 3 == 1) tuning.session_length = kShortSession;
    const auto adjust = [this](flowsign_signer_settings& settings) {
      if (restarts_ % 4 == 0) splice(settings);
      settings.tree_size = 1000;  // a large tree in the signer would hide a leak
    };
    signer_.emplace(sending_, key_in_use(), adjust, tuning);
    last_.reset();
  }

  // Once the sender restarts, the clocks must agree to within max-age.
  void step_a_clock(bool restarting) {
    const bool forth = steps_++ % 4 < 2;
    Clock& clock = steps_ % 2 == 0 ? sending_ : receiving_;
    clock.now.wall_ns += (forth ? 1 : -1) * (restarting ? 2 : 4) * kSecond;
  }

  void incident() {
    for (const Bytes& datagram : signer_->flush()) carry(datagram);
    // Each kind once, so that the shortest run has them all, and then in any order.
    switch (incidents_ < 6 ? incidents_++ : random_.u32() % 6) {
      case 0:
        return copy_the_sender();
      case 1:
        return suspend_the_receiver();
      case 2:
        return misset_the_receiver(kHour);
      case 3:
        return misset_the_receiver(-kHour);
      case 4:
        return misset_the_sender();
      default:
        return revoke_the_key();
    }
  }

  // The original goes on in its session, and would be refused if a copy had used its numbers.
  void copy_the_sender() {
    restart(false);  // a seed would also fix what the copies draw from the system
    expect(sign_one(), FLOWSIGN_ACCEPTED);
    for (int copy = 0; copy < 2; ++copy, ++copies_) {
      const Wire wire = run_in_copy([this] {
        sending_.now.wall_ns += kSecond;
        return signer_->sign(20, payload_.size());
      });
      wrong_ += wire.size() != 20;
      for (const Bytes& datagram : wire) wrong_ += judge(datagram) != FLOWSIGN_ACCEPTED;
    }
  }

  // An attacker holds the flow back for as long as the receiver sleeps.
  void suspend_the_receiver() {
    ++suspensions_;
    receiving_.now.wall_ns += kHour;
    send_across_a_step(limits::kWallClockWinsAfter);
    sending_.advance(kHour);
  }

  void misset_the_receiver(Nanos error) {
    ++corrections_;
    receiving_.now.wall_ns += error;
    send_across_a_step(error > 0 ? limits::kWallClockWinsAfter : kNever);
    receiving_.now.wall_ns -= error;
  }

  // After the receiver's wall clock has stepped, only a session that it knows passes, for a time.
  void send_across_a_step(Nanos grace) {
    for (Nanos since = kSecond; since <= 40 * kSecond; since += kSecond) {
      sending_.advance(kSecond);
      receiving_.advance(kSecond);
      for (const Bytes& datagram : sign_one()) {
        const bool known =
            accepted_ && accepted_->block.session == fields_of(datagram).block.session;
        expect({datagram}, known && since < grace ? FLOWSIGN_ACCEPTED : FLOWSIGN_STALE);
      }
    }
  }

  void misset_the_sender() {
    ++corrections_;
    sending_.now.wall_ns += kHour;
    expect(sign_one(), FLOWSIGN_STALE);
    sending_.now.wall_ns -= kHour;
    expect(signer_->flush(), FLOWSIGN_STALE);
  }

  // Two keys take turns, so each is trusted again while its old packets are still being replayed.
  void revoke_the_key() {
    ++revocations_;
    if (!verifier_->set_trust(index_of(trusting({key_in_use()})))) ++wrong_;
    expect(sign_one(), FLOWSIGN_UNKNOWN_KEY);
    restart();
  }

  SecretKeyRef key_in_use() const { return keys_.at(revocations_ % keys_.size()); }
  Wire sign_one() { return signer_->sign(1, payload_.size()); }

  void expect(const Wire& wire, flowsign_verdict verdict) {
    for (const Bytes& datagram : wire) {
      if (judge(datagram) != verdict) ++wrong_;
      if (verdict == FLOWSIGN_ACCEPTED) note_accepted(fields_of(datagram));
    }
    last_.reset();
  }

  void send(uint64_t number) {
    sending_.advance(kMillisecond);
    receiving_.advance(kMillisecond);
    Writer(payload_).u64(number);
    if (signer_->push(payload_) != FLOWSIGN_OK) ++wrong_;
    for (const Bytes& datagram : signer_->wire) carry(datagram);
    signer_->sent.clear();
    signer_->wire.clear();
    signer_->tags.clear();
    signer_->block_sizes.clear();
  }

  void carry(const Bytes& datagram) {
    const FixedFields fields = fields_of(datagram);
    count_endings(fields);
    const uint32_t dice = random_.u32() % 1000;
    if (dice < 20) return;
    if (dice < 25) attack(with_bit_flipped(datagram, random_.u32() % (8 * datagram.size())));
    if (dice >= 990 && !recorded_.empty()) attack(recorded_[random_.u32() % recorded_.size()]);

    const bool has_payload = fields.leaf.kind == LeafKind::kWhole;
    const Wire expected = has_payload ? Wire{{datagram.begin(), datagram.begin() + 8}} : Wire{};
    if (judge(datagram) != FLOWSIGN_ACCEPTED || verifier_.delivered != expected) ++wrong_;
    note_accepted(fields);
    if (dice == 500) recorded_.push_back(datagram);
    if (recorded_.size() > 100) recorded_.pop_front();
  }

  void note_accepted(const FixedFields& fields) {
    if (accepted_ && accepted_->block.session == fields.block.session) {
      expected_lost_ += fields.sequence() - accepted_->sequence() - 1;
    }
    accepted_ = fields;
  }

  void count_endings(const FixedFields& fields) {
    const BlockFields& block = fields.block;
    if (fields.sequence() == UINT32_MAX) ++exhausted_sessions_;
    if (last_ && last_->session == block.session && last_->ticket != block.ticket &&
        previous_ticket(best_hash_kernel(), block.session, block.ticket) != last_->ticket) {
      ++exhausted_chains_;
    }
    last_ = block;
  }

  void attack(const Bytes& datagram) {
    ++attacks_;
    if (judge(datagram) == FLOWSIGN_ACCEPTED || !verifier_.delivered.empty()) ++wrong_;
  }

  flowsign_verdict judge(const Bytes& datagram) {
    verifier_.delivered.clear();
    verifier_.origins.clear();
    verifier_.names.clear();
    verifier_.verdicts.clear();
    verifier_.judged_tags.clear();
    return verifier_.judge(datagram);
  }

  uint64_t packets_;
  Clock sending_;
  Clock receiving_;
  Random random_{1};
  std::array<SecretKeyRef, 2> keys_{fake_key(), fake_key({.name = 2})};
  std::optional<TestSigner> signer_;
  TestVerifier verifier_{receiving_, trusting({keys_[0]})};
  std::array<uint8_t, 8> payload_{};
  std::deque<Bytes> recorded_;
  std::optional<BlockFields> last_;
  std::optional<FixedFields> accepted_;
  uint64_t restarts_ = 0;
  uint64_t steps_ = 0;
  uint64_t incidents_ = 0;
  uint64_t copies_ = 0;
  uint64_t suspensions_ = 0;
  uint64_t corrections_ = 0;
  uint64_t revocations_ = 0;
  uint64_t attacks_ = 0;
  uint64_t exhausted_sessions_ = 0;
  uint64_t exhausted_chains_ = 0;
  uint64_t expected_lost_ = 0;
  uint64_t wrong_ = 0;
};

}  // namespace
}  // namespace flowsign::core::testing

int main(int argc, char** argv) {
  const uint64_t packets = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 100'000'000;
  if (argc > 2 || packets < 400'000 || packets > 10'000'000'000) {
    std::fputs("usage: endurance [PACKETS], from 400000 to 10000000000\n", stderr);
    return 2;
  }
  return flowsign::core::testing::Endurance(packets).run() ? 0 : 1;
}
