// One-level FFS on plain integers, with each of the paper's speed-ups as a switch. All variants
// share their arithmetic, so their times differ by the speed-ups alone.
#pragma once

#include "bench/effs/comparison/integers.h"

namespace flowsign::comparison {

inline constexpr size_t kFfsSecrets = 128;

// The pairs s and v, with s²v = 1.
struct FfsKey {
  FfsKey(const FactoredModulus& factored, bool small_key);

  FactoredModulus modulus;
  std::vector<Integer> s;
  std::vector<Integer> v;
};

struct FfsSignature {
  std::array<uint8_t, kFfsSecrets / 8> challenge;
  Integer y;
};

class Ffs {
 public:
  // With one table bit there are only the secrets themselves.
  Ffs(FfsKey key, bool crt, unsigned table_bits);

  FfsSignature sign(core::ByteView message) const;
  bool verify(core::ByteView message, const FfsSignature& signature) const;

 private:
  // The products of the secrets modulo n, p or q: by group, then by subset.
  struct Table {
    Integer modulus;
    std::vector<std::vector<Integer>> groups;
  };

  Table make_table(const Integer& modulus) const;
  Integer respond(const Table& table, const Integer& r, core::ByteView challenge) const;

  FfsKey key_;
  unsigned table_bits_;
  std::vector<Table> tables_;  // for n, or for p and q
};

}  // namespace flowsign::comparison
