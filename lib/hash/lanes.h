// One message cannot keep a processor's SHA-256 unit busy, because each round waits for the one
// before. Interleaving the rounds of several messages, one to a lane, fills the gaps.
//
// `Cpu` gives the instructions:
//   kLanes                    how many messages to interleave
//   State, Words              the eight working variables; four words of the message schedule
//   initial(), add(a, b)      states
//   load(bytes)               four big-endian words
//   extend(w0, w1, w2, w3)    the next four words of the schedule, from the last sixteen
//   rounds(state, words, k)   four rounds
//   store(state, digest)
#pragma once

#include <bit>

#include "hash/padded_message.h"

namespace flowsign::core {

static_assert(std::endian::native == std::endian::little);

template <typename Cpu>
class HashLanes {
 public:
  static void hash_many(std::span<const HashInput> inputs, Digest* digests) {
    std::array<PaddedMessage, kBatch> messages;
    while (!inputs.empty()) {
      const size_t count = std::min(inputs.size(), kBatch);
      for (size_t i = 0; i < count; ++i) messages[i].assign(inputs[i]);
      Schedule({messages.data(), count}, digests).template run<Cpu::kLanes>();
      inputs = inputs.subspan(count);
      digests += count;
    }
  }

  template <size_t N = Cpu::kLanes>
  static void hash_blocks(std::span<const PaddedBlock> blocks, Digest* digests) {
    for (; blocks.size() >= N; blocks = blocks.subspan(N), digests += N) {
      std::array<State, N> states;
      each<N>([&](size_t i) { states[i] = Cpu::initial(); });
      compress<N>(states, [&](size_t i) { return blocks[i].bytes.data(); });
      each<N>([&](size_t i) { Cpu::store(states[i], digests[i]); });
    }
    if constexpr (N > 1) hash_blocks<N - 1>(blocks, digests);
  }

 private:
  using State = typename Cpu::State;
  using Words = typename Cpu::Words;

  // Messages are padded a batch ahead, because a load that spans several fresh stores stalls.
  static constexpr size_t kBatch = 8 * Cpu::kLanes;

  // Unrolled, so that arrays indexed by lane live in registers.
  template <size_t N, typename Step>
  [[gnu::always_inline]] static void each(Step step) {
#pragma GCC unroll 16
    for (size_t i = 0; i < N; ++i) step(i);
  }

  template <size_t N, typename BlockOf>
  [[gnu::always_inline]] static void compress(std::array<State, N>& states, BlockOf block_of) {
    const std::array<State, N> before = states;
    std::array<const uint8_t*, N> blocks;
    each<N>([&](size_t lane) { blocks[lane] = block_of(lane); });
    Words schedule[N][4];  // NOLINT(*-c-arrays): std::array drops a vector type's attributes
#pragma GCC unroll 16
    for (size_t step = 0; step < 16; ++step) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < N; ++lane) {
        auto& w = schedule[lane];
        w[step % 4] = step < 4 ? Cpu::load(blocks[lane] + 16 * step)
                               : Cpu::extend(w[step % 4], w[(step + 1) % 4], w[(step + 2) % 4],
                                             w[(step + 3) % 4]);
        Cpu::rounds(states[lane], w[step % 4], &kSha256Rounds[4 * step]);
      }
    }
    each<N>([&](size_t lane) { states[lane] = Cpu::add(states[lane], before[lane]); });
  }

  // A lane that finishes takes the next message, so unequal lengths keep every lane busy.
  class Schedule {
   public:
    Schedule(std::span<const PaddedMessage> messages, Digest* digests)
        : waiting_(messages), next_digest_(digests) {}

    // Runs N lanes for as long as they can be filled, then one fewer.
    template <size_t N>
    void run() {
      while (busy_ + waiting_.size() >= N) {
        while (busy_ < N) start_next();
        advance<N>();
        retire_finished();
      }
      if constexpr (N > 1) run<N - 1>();
    }

   private:
    struct Lane {
      State state;
      const PaddedMessage* message;
      size_t done;
      Digest* digest;

      [[nodiscard]] size_t left() const { return message->blocks() - done; }
    };

    void start_next() {
      lanes_[busy_++] = {Cpu::initial(), waiting_.data(), 0, next_digest_++};
      waiting_ = waiting_.subspan(1);
    }

    // Until the first lane finishes.
    template <size_t N>
    void advance() {
      size_t count = SIZE_MAX;
      std::array<State, N> states;
      each<N>([&](size_t i) {
        count = std::min(count, lanes_[i].left());
        states[i] = lanes_[i].state;
      });
      for (; count > 0; --count) {
        compress<N>(states, [&](size_t i) { return lanes_[i].message->block(lanes_[i].done++); });
      }
      each<N>([&](size_t i) { lanes_[i].state = states[i]; });
    }

    void retire_finished() {
      for (size_t i = busy_; i-- > 0;) {
        if (lanes_[i].left() > 0) continue;
        Cpu::store(lanes_[i].state, *lanes_[i].digest);
        if (i != --busy_) lanes_[i] = lanes_[busy_];
      }
    }

    std::span<const PaddedMessage> waiting_;
    Digest* next_digest_;
    std::array<Lane, Cpu::kLanes> lanes_;
    size_t busy_ = 0;
  };
};

}  // namespace flowsign::core
