// The fields and the scalars against GMP, at the bounds that their headers state.
#include <gmpxx.h>

#include <random>

#include "sig/ed25519/field_portable.h"
#include "sig/ed25519/kernel.h"
#include "sig/ed25519/scalar.h"
#include "support/catch.h"
#include "support/skip.h"

#if defined(__x86_64__)
#include "ed25519/ifma_probe.h"
#include "sig/ed25519/field_adx.h"
#endif

namespace flowsign::core::ed25519::testing {
namespace {

mpz_class number_of(std::span<const uint64_t> limbs, unsigned limb_bits = 64) {
  mpz_class number;
  for (size_t i = limbs.size(); i-- > 0;) number = (number << limb_bits) + limbs[i];
  return number;
}

const mpz_class kP = (mpz_class(1) << 255) - 19;

bool is_remainder(const Words& words, const mpz_class& number) {
  return number_of(words) < kP && (number - number_of(words)) % kP == 0;
}

// Every way to give each limb one of the values.
template <size_t Count>
std::vector<std::array<uint64_t, Count>> combinations(const std::vector<uint64_t>& values) {
  std::vector<std::array<uint64_t, Count>> all(1);
  for (size_t limb = 0; limb < Count; ++limb) {
    for (auto limbs : std::exchange(all, {})) {
      for (const uint64_t value : values) {
        limbs[limb] = value;
        all.push_back(limbs);
      }
    }
  }
  return all;
}

std::vector<Words> edge_words() {
  auto all = combinations<4>({0, 1, kTopBit, ~uint64_t{0}});
  // Around 0, p, 2^255, 2p and 2^256, where a fold by 19 or 38 carries or only just does not.
  for (const uint64_t low : {18, 19, 20, 37, 38, 39}) {
    for (const uint64_t top : {~kTopBit, ~uint64_t{0}}) {
      all.push_back({0 - low, ~uint64_t{0}, ~uint64_t{0}, top});
    }
    all.push_back({low, 0, 0, 0});
    all.push_back({low, 0, 0, kTopBit});
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 20; ++i) all.push_back({random(), random(), random(), random()});
  return all;
}

template <typename Field>
struct Sample {
  Field element;
  mpz_class number;
};

// Each limb is 0, a full 51 bits or the most that the magnitude allows; and a few are random.
std::vector<Sample<PortableField>> portable_samples(uint64_t magnitude) {
  const uint64_t most = magnitude * PortableField::kUnit;
  auto all = combinations<5>({0, PortableField::kMask, most});
  std::mt19937_64 random(magnitude);
  all.resize(all.size() + 20);
  for (auto& limbs : std::span(all).last(20)) {
    for (uint64_t& limb : limbs) limb = random() % most;
  }
  std::vector<Sample<PortableField>> samples(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    samples[i].element.limbs = all[i];
    samples[i].number = number_of(all[i], PortableField::kLimbBits);
  }
  return samples;
}

bool is_right(const PortableField& result, const mpz_class& expected, uint64_t magnitude) {
  return *std::max_element(result.limbs.begin(), result.limbs.end()) <=
             magnitude * PortableField::kUnit &&
         is_remainder(result.words(), expected);
}

template <typename Field>
void check_pairs(const std::vector<Sample<Field>>& left, const std::vector<Sample<Field>>& right,
                 const auto& is_correct) {
  for (const auto& a : left) {
    for (const auto& b : right) {
      if (!is_correct(a, b)) FAIL(a.number.get_str(16) << " and " << b.number.get_str(16));
    }
  }
  SUCCEED();
}

}  // namespace

TEST_CASE("the portable field is exact, and keeps its bounds, at the extremes of every limb") {
  const auto eight = portable_samples(8);
  const auto four = portable_samples(4);
  for (const auto& [a, number] : eight) {
    REQUIRE(is_remainder(a.words(), number));
    REQUIRE(is_right(square(a), number * number, 1));
  }
  check_pairs(eight, eight, [](auto& a, auto& b) {
    return is_right(a.element * b.element, a.number * b.number, 1);
  });
  check_pairs(four, four, [](auto& a, auto& b) {
    return is_right(a.element + b.element, a.number + b.number, 8);
  });
  check_pairs(four, portable_samples(3), [](auto& a, auto& b) {
    return is_right(a.element - b.element, a.number - b.number, 8);
  });
  for (const Words& words : edge_words()) {
    if (words[3] < kTopBit) REQUIRE(is_right(PortableField(words), number_of(words), 1));
  }
}

#if defined(__x86_64__)
static bool has_kernel(std::string_view name) {
  const auto all = kernels();
  return std::any_of(all.begin(), all.end(), [&](auto& each) { return each.name == name; });
}

TEST_CASE("the IFMA field is exact, and keeps its bounds, at the extremes of every limb") {
  const auto compute = has_kernel("ifma") ? compute_in_lane : compute_in_modelled_lane;
  constexpr uint64_t kBit51 = uint64_t{1} << 51;
  std::vector<Sample<Limbs>> samples;
  for (const Limbs& limbs : combinations<5>({0, kBit51 - 1, 2 * kBit51 - 1})) {
    samples.push_back({limbs, number_of(limbs, 51)});
  }
  for (const auto& [element, number] : portable_samples(1))
    samples.push_back({element.limbs, number});
  const auto gives = [](const Limbs& result, const mpz_class& expected) {
    return *std::max_element(result.begin(), result.end()) < kBit51 + (1 << 15) &&
           (number_of(result, 51) - expected) % kP == 0;
  };
  size_t lane = 0;
  check_pairs(samples, samples, [&](auto& a, auto& b) {
    const auto [sum, difference, product] = compute(a.element, b.element, lane++ % 8);
    return gives(sum, a.number + b.number) && gives(difference, a.number - b.number) &&
           gives(product, a.number * b.number);
  });
}

TEST_CASE("the ADX field is exact at the extremes of every limb") {
  if (!has_kernel("adx")) return test_support::report_skip("this processor has no ADX");
  std::vector<Sample<AdxField>> samples;
  for (const Words& words : edge_words()) samples.push_back({AdxField(words), number_of(words)});
  for (const auto& [a, number] : samples) {
    REQUIRE(is_remainder(a.words(), number));
    REQUIRE(is_remainder(square(a).words(), number * number));
  }
  check_pairs(samples, samples, [](auto& a, auto& b) {
    return is_remainder((a.element * b.element).words(), a.number * b.number) &&
           is_remainder((a.element + b.element).words(), a.number + b.number) &&
           is_remainder((a.element - b.element).words(), a.number - b.number);
  });
}
#endif

TEST_CASE("a number times its inverse is 1") {
  for (const Words& words : edge_words()) {
    const Words number = reduce_mod_prime(words);
    if (number == Words{}) continue;
    const mpz_class inverse = number_of(invert_mod_prime(number));
    REQUIRE(inverse < kP);
    REQUIRE(inverse * number_of(number) % kP == 1);
  }
}

TEST_CASE("a digest is reduced modulo L") {
  for (const auto& number : combinations<8>({0, ~uint64_t{0}})) {
    REQUIRE(number_of(reduce_mod_order(number)) == number_of(number) % number_of(kOrder));
  }
}

TEST_CASE("sparse digits add up to their scalar, and fit their table") {
  const unsigned width = GENERATE(2, 5, 8);
  auto scalars = edge_words();
  for (Words& scalar : scalars) scalar[3] >>= 4;
  scalars.push_back({kOrder[0] - 1, kOrder[1], kOrder[2], kOrder[3]});
  for (const Words& scalar : scalars) {
    const SparseDigits digits = sparse_digits(scalar, width);
    mpz_class sum;
    for (size_t i = digits.size(); i-- > 0;) sum = 2 * sum + digits[i];
    REQUIRE(sum == number_of(scalar));
    REQUIRE(std::all_of(digits.begin(), digits.end(), [&](int digit) {
      return digit == 0 || (digit % 2 != 0 && std::abs(digit) < 1 << (width - 1));
    }));
  }
}

}  // namespace flowsign::core::ed25519::testing
