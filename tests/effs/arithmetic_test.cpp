#include "effs/vector/vector.h"
#include "fixtures.h"

namespace effs {
namespace {

template <typename Limbs>
Limbs limbs_of(const mpz_class& value) {
  Limbs limbs{};
  mpz_export(limbs.data(), nullptr, -1, sizeof(Limb), 0, 0, value.get_mpz_t());
  return limbs;
}

mpz_class power_of_two(size_t exponent) {
  return mpz_class(1) << exponent;
}

// The edges, where carries run furthest, and two between them.
std::vector<mpz_class> values_below(const mpz_class& bound, gmp_randclass& random) {
  return {
      0, 1, bound - 1, bound - 2, bound / 2, random.get_z_range(bound), random.get_z_range(bound)};
}

// A ring of any two odd numbers of one size.
struct TestRing {
  TestRing(mpz_class first, mpz_class second, size_t size, Arithmetic arithmetic)
      : p(std::move(first)),
        q(std::move(second)),
        field_p(field_of(p, size, arithmetic)),
        field_q(field_of(q, size, arithmetic)),
        ring(make_ring(field_p, field_q, size, arithmetic)) {}

  static Field field_of(const mpz_class& modulus, size_t size, Arithmetic arithmetic) {
    Bytes bytes(size);
    put_integer(bytes, modulus);
    return Field(bytes, arithmetic == Arithmetic::kPortable);
  }

  Element pack(const mpz_class& by_p, const mpz_class& by_q) const {
    Element element;
    ring->pack(element.data(), limbs_of<Half>(by_p % p), limbs_of<Half>(by_q % q));
    return element;
  }

  mpz_class join(const Element& element) const {
    return integer_of(bytes_of(ring->join(element.data()).data(), sizeof(Number)));
  }

  mpz_class p;
  mpz_class q;
  Field field_p;
  Field field_q;
  Secret<Ring> ring;
};

}  // namespace

TEST_CASE("every ring multiplies and joins as integers do, carries included") {
  const size_t size = GENERATE(1, 8, 9, 128, 192, 256);
  const auto arithmetic = GENERATE(Arithmetic::kPortable, Arithmetic::kScalar, Arithmetic::kVector);
  gmp_randclass random(gmp_randinit_mt);
  const mpz_class top = power_of_two(8 * size);
  const std::vector<mpz_class> moduli{top - 1, top - 3, top / 2 + 1,
                                      random.get_z_range(top) | top / 2 | 1};

  for (size_t i = 0; i + 1 < moduli.size(); ++i) {
    const TestRing test(moduli[i], moduli[i + 1], size, arithmetic);
    const mpz_class radix = power_of_two(test.ring->shape().radix_bits);
    const auto by_p = values_below(test.p, random);
    const auto by_q = values_below(test.q, random);
    for (size_t a = 0; a < by_p.size(); ++a) {
      for (size_t b = 0; b < by_p.size(); ++b) {
        const Element factor = test.pack(by_p[a] * radix, by_q[a] * radix);
        Element product = test.pack(by_p[b], by_q[b]);
        mpz_class sum_p = by_p[b] * test.q;
        mpz_class sum_q = by_q[b] * test.p;
        // A result need not be fully reduced, so it goes back in.
        for (int round = 0; round < 3; ++round, sum_p *= by_p[a], sum_q *= by_q[a]) {
          CHECK(test.join(product) == (sum_p + sum_q) % (test.p * test.q));
          test.ring->multiply(product.data(), product.data(), factor.data());
        }
      }
    }
  }
}

TEST_CASE("each remainder of a draw comes from 128 more random bits than it has, none shared") {
  const size_t size = GENERATE(128, 192, 256);
  const auto arithmetic = GENERATE(Arithmetic::kScalar, Arithmetic::kVector);
  const mpz_class top = power_of_two(8 * size);
  const TestRing test(top - 1, top - 3, size, arithmetic);
  Bytes random(test.ring->shape().random_size);
  size_t bits_for_p = 0;
  size_t bits_for_q = 0;
  size_t shared = 0;
  for (size_t bit = 0; bit < 8 * random.size(); ++bit) {
    random[bit / 8] = static_cast<uint8_t>(1 << bit % 8);
    Element drawn = test.pack(1, 1);
    test.ring->multiply_by_random(drawn.data(), drawn.data(), random);
    random[bit / 8] = 0;
    const mpz_class whole = test.join(drawn);
    const bool moves_p = whole % test.p != 0;
    const bool moves_q = whole % test.q != 0;
    bits_for_p += moves_p;
    bits_for_q += moves_q;
    shared += moves_p && moves_q;
  }
  CHECK(std::min(bits_for_p, bits_for_q) >= 8 * size + 128);
  CHECK(shared == 0);
}

TEST_CASE("the largest draws leave an element small enough to join") {
  const size_t size = GENERATE(8, 128, 192, 256);
  const auto arithmetic = GENERATE(Arithmetic::kScalar, Arithmetic::kVector);
  const TestRing test(power_of_two(8 * size) - 1, power_of_two(8 * size) - 3, size, arithmetic);
  const Bytes random(test.ring->shape().random_size, 0xff);
  Element element = test.pack(test.p - 2, test.q - 2);
  for (int round = 0; round < 100; ++round) {
    test.ring->multiply_by_random(element.data(), element.data(), random);
    REQUIRE(test.join(element) < test.p * test.q);
  }
}

TEST_CASE("every squarer agrees with the integers, from no v to all") {
  const PublicKey key = GENERATE(as<SecretKey>(), seeded_key({2048, 256, 1}),
                                 seeded_key({3072, 12, 3}), largest_key())
                            .public_key();
  const mpz_class n = modulus_of(key);
  const std::unique_ptr<const Squarer> vector = make_vector_squarer(key.state());
  std::vector<const Squarer*> squarers{&key.state()};
  if (vector) squarers.push_back(vector.get());

  gmp_randclass random(gmp_randinit_mt);
  std::vector<mpz_class> products{1};
  for (const uint16_t v : key.state().v) products.emplace_back(products.back() * v);
  for (const Squarer* squarer : squarers) {
    size_t wrong = 0;
    for (const mpz_class& picked : products) {
      for (const mpz_class& y : values_below(n, random)) {
        Number z{};
        squarer->square_and_multiply(
            z, limbs_of<Number>(y),
            {mpz_limbs_read(picked.get_mpz_t()), mpz_size(picked.get_mpz_t())});
        wrong += z != limbs_of<Number>(y * y * picked % n);
      }
    }
    CHECK(wrong == 0);
  }
}

}  // namespace effs
