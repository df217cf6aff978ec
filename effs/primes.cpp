#include "effs/primes.h"

#include "effs/encoding.h"
#include "effs/hash.h"

namespace effs {
namespace {

// The first twelve primes as bases decide every number below 2^64. A large candidate is random,
// not an adversary's choice, and for those even one base almost never errs.
constexpr size_t kWitnesses = 12;

constexpr uint8_t kLowBits = 0x03;
constexpr uint8_t kTopBits = 0xc0;  // so that the product has its full length

bool has_small_factor(const Limb* number, size_t limbs) {
  for (const Limb prime : small_primes()) {
    if (limbs == 1 && prime >= number[0]) break;
    if (mpn_mod_1(number, limbs, prime) == 0) return true;
  }
  return false;
}

// Miller–Rabin. With p = 3 mod 4 it is one power: a^((p-1)/2) must be 1 or -1.
bool passes_witnesses(const Field& field) {
  Half minus_one{};
  std::copy_n(field.modulus(), field.limbs(), minus_one.begin());
  minus_one[0] -= 1;
  Half exponent{};
  mpn_rshift(exponent.data(), field.modulus(), field.limbs(), 1);
  return std::all_of(small_primes().begin(), small_primes().begin() + kWitnesses, [&](Limb base) {
    const Half power = field.power({base}, exponent);
    return power == Half{1} || power == minus_one;
  });
}

}  // namespace

const std::array<uint16_t, kSmallPrimeCount>& small_primes() {
  static const auto primes = [] {
    std::array<uint16_t, kSmallPrimeCount> found{2};
    for (unsigned odd = 3, count = 1; count < found.size(); odd += 2) {
      size_t i = 0;
      while (unsigned{found[i]} * found[i] <= odd && odd % found[i] != 0) ++i;
      if (unsigned{found[i]} * found[i] > odd) found[count++] = static_cast<uint16_t>(odd);
    }
    return found;
  }();
  return primes;
}

int jacobi_vartime(unsigned small, const Limb* odd, size_t limbs) {
  mpz_t view;
  return mpz_ui_kronecker(small, mpz_roinit_n(view, odd, limbs));
}

bool is_factor_vartime(ByteView candidate) {
  if ((candidate.front() & kLowBits) != kLowBits) return false;
  if ((candidate.back() & kTopBits) != kTopBits) return false;
  const Field field(candidate);
  return !has_small_factor(field.modulus(), field.limbs()) && passes_witnesses(field);
}

void find_factors_vartime(ByteView seed, const Parameters& parameters, MutableBytes factors) {
  const Digest key = hash(kPrimeLabel, {encode_header(parameters), seed});
  uint64_t attempt = 0;
  // Each candidate is independent, so the time spent on rejected ones says nothing of the rest.
  const auto find = [&](MutableBytes candidate) {
    do {
      expand(candidate, key, attempt++);
      candidate.front() |= kLowBits;
      candidate.back() |= kTopBits;
    } while (!is_factor_vartime(candidate));
  };
  const MutableBytes p = factors.first(factors.size() / 2);
  const MutableBytes q = factors.last(p.size());
  find(p);
  int order = 0;
  while (order == 0) {
    find(q);
    order = sodium_compare(p.data(), q.data(), p.size());
  }
  if (order < 0) std::swap_ranges(p.begin(), p.end(), q.begin());
}

}  // namespace effs
