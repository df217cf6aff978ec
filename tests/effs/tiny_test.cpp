// With 16-bit moduli every key and every signature can be tried.
#include "effs/primes.h"
#include "effs/public_key.h"
#include "fixtures.h"

namespace effs {
namespace {

constexpr std::array<uint8_t, 6> kTinyFactors{199, 211, 223, 227, 239, 251};

SecretKey tiny_key(uint8_t p, uint8_t q, uint8_t k, uint8_t t) {
  return SecretKey::parse(Bytes{1, 16, 0, k, 0, t, p, q}, {2, Sizes::kAnyForTesting});
}

std::vector<uint16_t> first_squares(unsigned n, size_t count) {
  std::vector<bool> is_square(n);
  for (unsigned root = 1; root < n; ++root) is_square[root * root % n] = true;
  std::vector<uint16_t> found;
  for (const uint16_t prime : small_primes()) {
    if (found.size() < count && is_square[prime] && n % prime != 0) found.push_back(prime);
  }
  return found;
}

unsigned naive_z(const PublicKey& key, unsigned y, unsigned bits) {
  const uint64_t n = key.state().n[0];
  uint64_t z = uint64_t{y} * y % n;
  for (const uint16_t v : key.state().v) {
    if ((bits & 1) != 0) z = z * v % n;
    bits >>= 1;
  }
  return static_cast<unsigned>(z);
}

std::array<uint8_t, 2> two_bytes(unsigned value) {
  return {static_cast<uint8_t>(value), static_cast<uint8_t>(value >> 8)};
}

}  // namespace

TEST_CASE("of all one- and two-byte numbers, exactly the fitting primes are factors") {
  size_t wrong = 0;
  for (unsigned number = 0; number < 0x10000; ++number) {
    const size_t size = number < 0x100 ? 1 : 2;
    const bool fits = number % 4 == 3 && number >> (8 * size - 2) == 3 &&
                      mpz_probab_prime_p(mpz_class(number).get_mpz_t(), 25) != 0;
    wrong += is_factor_vartime(ByteView(two_bytes(number)).first(size)) != fits;
  }
  CHECK(wrong == 0);
}

TEST_CASE("every 16-bit key lists the first primes that are squares, and signs") {
  for (const uint8_t p : kTinyFactors) {
    for (const uint8_t q : kTinyFactors) {
      if (p <= q) {
        CHECK_THROWS_AS(tiny_key(p, q, 5, 1), Error);
        continue;
      }
      const SecretKey key = tiny_key(p, q, 5, 1);
      CHECK(key.public_key().state().v == first_squares(unsigned{p} * q, 5));
      // One r in a hundred is zero modulo a factor, and that signature is withheld.
      int refused = 0;
      Bytes signature(3);
      for (int i = 0; i < 500; ++i) refused += !key.sign(kMessage, signature);
      CHECK(refused <= 30);
    }
  }
}

TEST_CASE("of all signatures, a 16-bit key accepts exactly those that the formula does") {
  const PublicKey key = tiny_key(251, 199, 2, 1).public_key();
  const unsigned n = 251 * 199;
  size_t accepted = 0;
  size_t wrong = 0;
  for (uint8_t b = 0; b <= 4; ++b) {  // the last sets a padding bit
    for (unsigned y = 0; y < 0x10000; ++y) {
      std::array<uint8_t, 1> expected_b;
      key.state().challenge(expected_b, two_bytes(naive_z(key, y, b)), {}, kMessage);
      const bool valid = y > 0 && 2 * y < n && expected_b[0] == b;
      const std::array<uint8_t, 3> signature{b, two_bytes(y)[0], two_bytes(y)[1]};
      accepted += valid;
      wrong += key.verify(kMessage, signature) != valid;
    }
  }
  CHECK(wrong == 0);
  CHECK(accepted > n / 4);  // each y in range passes for about one b
}

TEST_CASE("of all second-level answers, a 16-bit key accepts exactly the low roots") {
  const PublicKey key = tiny_key(239, 211, 2, 2).public_key();
  const unsigned n = 239 * 211;
  for (unsigned bits = 0; bits < 4; ++bits) {
    const unsigned x = naive_z(key, 12'345, bits);
    Bytes signature{static_cast<uint8_t>(bits << 2), 0, 0, 0, 0, two_bytes(x)[0], two_bytes(x)[1]};
    std::vector<unsigned> roots;
    for (unsigned y = 0; y < 0x10000; ++y) {
      std::ranges::copy(two_bytes(y), &signature[3]);
      if (key.raise(signature, 1, 2)) roots.push_back(y);
    }
    REQUIRE(roots.size() == 2);  // of four; knowing both is factoring n
    for (const unsigned y : roots) CHECK((2 * y < n && naive_z(key, y, bits) == x));
  }
}

}  // namespace effs
