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

#include <algorithm>
#include <bit>

#include "hash/padded_message.h"

namespace flowsign::core {

static_assert(std::endian::native == std::endian::little);

template <typename Cpu>
class HashLanes {
 public:
  static void hash_many(std::span<const HashInput> inputs, Digest* digests) {
    Schedule(inputs, digests).template run<Cpu::kLanes>();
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
        if (step == 0) each<4>([&](size_t i) { w[i] = Cpu::load(blocks[lane] + 16 * i); });
        Words& words = w[step % 4];
        Cpu::rounds(states[lane], words, &kSha256Rounds[4 * step]);
        // Words are made four steps before their rounds, which then never wait for them.
        if (step < 12)
          words = Cpu::extend(words, w[(step + 1) % 4], w[(step + 2) % 4], w[(step + 3) % 4]);
      }
    }
    each<N>([&](size_t lane) { states[lane] = Cpu::add(states[lane], before[lane]); });
  }

  // A lane that finishes takes the next message, so unequal lengths keep every lane busy.
  class Schedule {
   public:
    Schedule(std::span<const HashInput> inputs, Digest* digests)
        : waiting_(inputs), next_digest_(digests) {
      each<kSlots>([&](size_t i) { lanes_[i] = &storage_[i]; });
    }

    // Runs N lanes for as long as they can be filled, then one fewer.
    template <size_t N>
    void run() {
      while (started_ + waiting_.size() >= N) {
        while (started_ < kSlots && !waiting_.empty()) start(*lanes_[started_++]);
        advance<N>();
        retire_finished<N>();
      }
      if constexpr (N > 1) run<N - 1>();
    }

   private:
    // Messages are padded one turn ahead: loading bytes that were only just stored stalls.
    static constexpr size_t kSlots = 2 * Cpu::kLanes;

    struct Lane {
      PaddedMessage message;
      State state;
      size_t blocks_left;
      Digest* digest;
    };

    [[gnu::always_inline]] void start(Lane& lane) {
      lane.message.start(waiting_.front());
      lane.state = Cpu::initial();
      lane.blocks_left = PaddedMessage::blocks_in(waiting_.front());
      lane.digest = next_digest_++;
      waiting_ = waiting_.subspan(1);
    }

    // Until the first lane finishes.
    template <size_t N>
    void advance() {
      size_t count = SIZE_MAX;
      std::array<State, N> states;
      each<N>([&](size_t i) {
        count = std::min(count, lanes_[i]->blocks_left);
        states[i] = lanes_[i]->state;
      });
      each<N>([&](size_t i) { lanes_[i]->blocks_left -= count; });
      for (; count > 0; --count) {
        compress<N>(states, [&](size_t i) { return lanes_[i]->message.next_block(); });
      }
      each<N>([&](size_t i) { lanes_[i]->state = states[i]; });
    }

    template <size_t N>
    void retire_finished() {
      each<N>([&](size_t from_last) {
        Lane*& lane = lanes_[N - 1 - from_last];
        if (lane->blocks_left > 0) return;
        Cpu::store(lane->state, *lane->digest);
        std::swap(lane, lanes_[--started_]);
      });
    }

    std::array<Lane, kSlots> storage_;
    std::array<Lane*, kSlots> lanes_;  // those that run, those that are next, the free ones
    size_t started_ = 0;
    std::span<const HashInput> waiting_;
    Digest* next_digest_;
  };
};

}  // namespace flowsign::core
