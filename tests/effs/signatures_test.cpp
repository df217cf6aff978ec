#include <atomic>
#include <set>
#include <thread>

#include "effs/public_key.h"
#include "effs/secret_key.h"
#include "fixtures.h"

namespace effs {

TEST_CASE("signatures verify at every level, for any shape of key and table") {
  const auto parameters =
      GENERATE(Parameters{64, 256, 1}, Parameters{144, 43, 3}, Parameters{384, 16, 16},
               Parameters{512, 64, 2}, Parameters{3072, 12, 3}, Parameters{4096, 8, 4});
  const unsigned table_bits = parameters.modulus_bits > 512 ? 5 : GENERATE(1, 7, 13);
  const SecretKey key = parameters.modulus_bits == kMaxModulusBits
                            ? largest_key()
                            : seeded_key(parameters, {table_bits, Sizes::kAnyForTesting});
  const Bytes signature = signature_of(key);
  for (unsigned level = 1; level <= parameters.t; ++level) {
    CHECK(key.public_key().verify(kMessage, signature, level));
    CHECK(key.public_key().raise(signature, level, parameters.t));
    CHECK_FALSE(key.public_key().verify({}, signature, level));
  }
  CHECK(key.public_key().verify({}, signature_of(key, {})));
}

TEST_CASE("levels and lengths that the key does not have are refused") {
  const SecretKey key = seeded_key({512, 64, 2});
  Bytes signature = signature_of(key);
  CHECK_FALSE(key.public_key().verify(kMessage, signature, 0));
  CHECK_FALSE(key.public_key().verify(kMessage, signature, 3));
  CHECK_FALSE(key.public_key().raise(signature, 0, 2));
  CHECK_FALSE(key.public_key().raise(signature, 2, 1));
  CHECK_FALSE(key.public_key().verify(kMessage, {}));
  signature.push_back(0);
  CHECK_FALSE(key.public_key().verify(kMessage, signature));
  CHECK_FALSE(key.sign(kMessage, signature));
}

TEST_CASE("no bit of a signature can change at the top level") {
  const SecretKey key = seeded_key({384, 43, 3});  // 129 bits, so the challenge has padding
  const Bytes signature = signature_of(key);
  size_t accepted = 0;
  for (size_t bit = 0; bit < 8 * signature.size(); ++bit) {
    Bytes altered = signature;
    altered[bit / 8] ^= static_cast<uint8_t>(1 << (bit % 8));
    accepted += key.public_key().verify(kMessage, altered);
  }
  CHECK(accepted == 0);
}

TEST_CASE("y = 0 forges nothing, though its challenge is right") {
  const PublicKey& key = real_key().public_key();
  Bytes forged(key.parameters().signature_size());
  const SignatureParts<uint8_t> parts(key.parameters(), forged);
  key.state().challenge(parts.challenge(), Bytes(256, 0), {}, kMessage);
  CHECK_FALSE(key.verify(kMessage, forged));
  put_integer(parts.y(1), modulus_of(key));
  CHECK_FALSE(key.verify(kMessage, forged));
}

TEST_CASE("n - y and n + y are refused, though they square to the same") {
  const SecretKey key = seeded_key({512, 64, 2});
  const mpz_class n = modulus_of(key.public_key());
  const unsigned level = GENERATE(1, 2);
  const int sign = GENERATE(-1, 1);
  Bytes signature;
  mpz_class twin;
  const auto y = [&] {
    return SignatureParts<uint8_t>(key.public_key().parameters(), signature).y(level);
  };
  do {
    signature = signature_of(key);
    twin = n + sign * integer_of(y());
  } while ((twin >> 512) != 0);
  put_integer(y(), twin);
  CHECK_FALSE(key.public_key().verify(kMessage, signature));
}

TEST_CASE("a changed x fails at level 1; a changed y fails at its own level and only there") {
  const SecretKey key = seeded_key({512, 32, 4});
  const PublicKey& checker = key.public_key();
  const unsigned level = GENERATE(2, 3, 4);
  Bytes signature = signature_of(key);
  const SignatureParts<uint8_t> parts(checker.parameters(), signature);

  parts.x(level)[0] ^= 1;
  CHECK_FALSE(checker.verify(kMessage, signature, 1));
  parts.x(level)[0] ^= 1;

  parts.y(level)[0] ^= 1;
  CHECK(checker.verify(kMessage, signature, level - 1));
  CHECK_FALSE(checker.verify(kMessage, signature, level));
  CHECK_FALSE(checker.raise(signature, level - 1, level));
  CHECK(checker.raise(signature, level, 4));  // raising reads only the new levels
}

TEST_CASE("a fault in one half of the CRT releases no signature") {
  const SecretKey key = seeded_key(GENERATE(Parameters{512, 128, 1}, Parameters{2048, 40, 1}));
  const SecretKey::State& state = key.state();
  const auto corrupt_tables = [&](const Half& by_p, const Half& by_q) {
    Element fault;
    state.ring->pack(fault.data(), by_p, by_q);
    const std::span<Limb> limbs = state.tables.memory();
    for (size_t i = 0; i < limbs.size(); ++i)
      limbs[i] ^= fault.limbs[i % state.ring->shape().width];
  };
  SECTION("modulo p") {
    corrupt_tables({1}, {0});
  }
  SECTION("modulo q") {
    corrupt_tables({0}, {1});
  }
  SECTION("where they join") {
    state.factors->weights.limbs[0] ^= 1;
  }
  SECTION("that makes x and y zero modulo one factor, which verifies") {
    const Limb by_p = GENERATE(0, 1);
    state.ring->pack(state.factors->weights.data(), {by_p}, {1 - by_p});
  }
  Bytes signature(key.public_key().parameters().signature_size(), 0xff);
  CHECK_FALSE(key.sign(kMessage, signature));
  CHECK(signature == Bytes(signature.size(), 0));
}

TEST_CASE("no x repeats, between signatures of one message, levels or loads of a key") {
  const std::array keys{seeded_key({256, 32, 4}), seeded_key({256, 32, 4})};
  std::set<mpz_class> seen;
  for (int i = 0; i < 50; ++i) {
    const SecretKey& key = keys[i % 2];
    const Bytes signature = signature_of(key);
    const SignatureParts<const uint8_t> parts(key.public_key().parameters(), signature);
    for (const unsigned level : {2, 3, 4}) seen.insert(integer_of(parts.x(level)));
  }
  CHECK(seen.size() == 150);
}

TEST_CASE("threads share one key") {
  const SecretKey& key = real_key();
  std::atomic<int> sound = 0;
  std::vector<std::thread> threads;
  for (uint8_t id = 0; id < 4; ++id) {
    threads.emplace_back([&, message = Bytes{id}] {
      Bytes signature(key.public_key().parameters().signature_size());
      for (int i = 0; i < 200; ++i) {
        sound += key.sign(message, signature) && key.public_key().verify(message, signature);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(sound == 800);
}

}  // namespace effs
