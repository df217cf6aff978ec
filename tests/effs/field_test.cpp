#include "effs/field.h"

#include "fixtures.h"

namespace effs {

TEST_CASE("both kernels multiply and subtract as integers do, carries included") {
  const size_t size = GENERATE(1, 8, 9, 128, 192, 256);
  const bool portable = GENERATE(false, true);
  gmp_randclass random(gmp_randinit_mt);
  const mpz_class top = mpz_class(1) << (8 * size);
  const mpz_class radix = mpz_class(1) << (limbs_for(8 * size) * GMP_LIMB_BITS);

  for (const mpz_class& p : {mpz_class(top - 1), mpz_class(top / 2 + 1),
                             mpz_class(random.get_z_range(top) | top / 2 | 1)}) {
    Bytes bytes(size);
    put_integer(bytes, p);
    const Field field(bytes, portable);
    const auto half_of = [&](const mpz_class& value) {
      Half half{};
      mpz_export(half.data(), nullptr, -1, sizeof(Limb), 0, 0, value.get_mpz_t());
      return half;
    };
    const std::vector<mpz_class> values{
        0, 1, p - 1, p - 2, p / 2, random.get_z_range(p), random.get_z_range(p)};
    for (const mpz_class& a : values) {
      for (const mpz_class& b : values) {
        Half out{};
        field.multiply(out.data(), half_of(a * radix % p).data(), half_of(b).data());
        CHECK(out == half_of(a * b % p));
        field.subtract(out.data(), half_of(a).data(), half_of(b).data());
        CHECK(out == half_of((a + p - b) % p));
      }
      Half out{};
      field.to_montgomery(out.data(), half_of(a).data());
      CHECK(out == half_of(a * radix % p));
      field.from_montgomery(out.data(), out.data());
      CHECK(out == half_of(a));
    }
  }
}

}  // namespace effs
