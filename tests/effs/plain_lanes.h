// effs/vector/lanes.h in plain C++, because valgrind cannot run AVX-512.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#define EFFS_USES_LANES

namespace effs::lanes {

struct Lanes {
  uint64_t at[8];

  template <typename Lane>
  static Lanes of(Lane lane) {
    Lanes all;
    for (size_t i = 0; i < 8; ++i) all.at[i] = lane(i);
    return all;
  }

  Lanes operator+(const Lanes& other) const {
    return of([&](size_t i) { return at[i] + other.at[i]; });
  }
  void operator+=(const Lanes& other) { *this = *this + other; }
};

inline constexpr uint64_t kLow52 = (uint64_t{1} << 52) - 1;

inline bool available() {
  return true;
}

inline Lanes add_low_product(Lanes sum, Lanes a, Lanes b) {
  return sum + Lanes::of([&](size_t i) { return a.at[i] * b.at[i] & kLow52; });
}

inline Lanes add_high_product(Lanes sum, Lanes a, Lanes b) {
  return sum + Lanes::of([&](size_t i) {
           return static_cast<uint64_t>(__uint128_t{a.at[i] & kLow52} * (b.at[i] & kLow52) >> 52);
         });
}

template <size_t Group>
Lanes repeat(const void* group) {
  std::array<uint64_t, Group> words;
  std::memcpy(words.data(), group, sizeof words);
  return Lanes::of([&](size_t i) { return words[i % Group]; });
}

template <size_t Group>
Lanes repeat_first(Lanes a) {
  return repeat<Group>(a.at);
}

template <size_t Group>
Lanes shift(Lanes a, Lanes next) {
  return Lanes::of([&](size_t i) { return (i + Group < 8 ? a : next).at[(i + Group) % 8]; });
}

template <size_t Group>
Lanes first_carries(Lanes a) {
  return Lanes::of([&](size_t i) { return i < Group ? a.at[i] >> 52 : 0; });
}

inline void wipe_registers() {}

}  // namespace effs::lanes
