// Signing. Until the self-check, only the challenge decides a branch or an address.
#include "effs/encoding.h"
#include "effs/public_key.h"
#include "effs/secret_key.h"

namespace effs {
namespace {

// Signing goes about 14 KB deep, most of it the r of sixteen levels.
constexpr size_t kSignStackDepth = size_t{24} << 10;

// With this many more random bytes than a factor has, r is within 2^-128 of uniform.
constexpr size_t kSurplusBytes = 16;

// A number modulo n, as its remainders by p and q.
struct Residues {
  Half p;
  Half q;
};

// Fresh randomness keeps r from repeating under faults; the key and the message keep it from
// repeating if the randomness does.
Digest nonce_seed(const SecretKey::State& key, ByteView message) {
  Digest fresh;
  randombytes_buf(fresh.data(), fresh.size());
  mark_secret(fresh.data(), fresh.size());
  return hash(kNonceLabel, {key.factors->nonce_key, key.public_key.state().digest, fresh, message});
}

// Turns random bytes into r, and x = r², modulo one factor.
void commit_half(const Field& field, ByteView random, Half& r, Half& x) {
  Number wide;
  load(wide.data(), 2 * field.limbs(), random);
  Half r_montgomery;
  field.reduce(r_montgomery.data(), wide.data());
  field.from_montgomery(r.data(), r_montgomery.data());
  field.multiply(x.data(), r.data(), r_montgomery.data());
}

// Garner's form of the Chinese remainder theorem: a_q + q · ((a_p - a_q) / q mod p).
Number combine(const Factors& factors, const Residues& a) {
  const size_t limbs = factors.p.limbs();
  Half steps;
  factors.p.subtract(steps.data(), a.p.data(), a.q.data());
  factors.p.multiply(steps.data(), steps.data(), factors.q_inverse.data());
  Number whole;
  factors.q.multiply_wide(whole.data(), steps.data(), factors.q.modulus());
  Number remainder{};
  std::copy_n(a.q.begin(), limbs, remainder.begin());
  mpn_add_n(whole.data(), whole.data(), remainder.data(), 2 * limbs);
  return whole;
}

// Draws one level's r and returns its x.
Number commit(const SecretKey::State& key, const Digest& seed, unsigned level, Residues& r) {
  const Factors& factors = *key.factors;
  // Only a toy factor is too short for the whole surplus.
  const size_t surplus = std::min(kSurplusBytes, factors.p.limbs() * sizeof(Limb) - 1);
  const size_t size = key.public_key.parameters().modulus_size() / 2 + surplus;
  std::array<uint8_t, 2 * (sizeof(Half) + kSurplusBytes)> buffer;
  const MutableBytes random = std::span(buffer).first(2 * size);
  expand(random, seed, level);

  Residues x;
  commit_half(factors.p, random.first(size), r.p, x.p);
  commit_half(factors.q, random.last(size), r.q, x.q);
  return combine(factors, x);
}

// y = ±r · ∏ s^b, whichever is below n/2.
Number respond(const SecretKey::State& key, ByteView challenge, unsigned level, Residues& r) {
  key.tables_p.prefetch(challenge, level);
  key.tables_q.prefetch(challenge, level);
  key.tables_p.apply(r.p.data(), challenge, level);
  key.tables_q.apply(r.q.data(), challenge, level);
  Number y = combine(*key.factors, r);

  const PublicKey::State& public_key = key.public_key.state();
  Number other;
  const Limb too_large =
      mpn_sub_n(other.data(), public_key.half_n.data(), y.data(), public_key.limbs);
  mpn_sub_n(other.data(), public_key.n.data(), y.data(), public_key.limbs);
  mpn_cnd_swap(too_large, y.data(), other.data(), public_key.limbs);
  return y;
}

void sign_unchecked(const SecretKey::State& key, ByteView message, MutableBytes signature) {
  const Parameters& parameters = key.public_key.parameters();
  const SignatureParts<uint8_t> parts(parameters, signature);
  const Digest seed = nonce_seed(key, message);

  std::array<Residues, kMaxLevels> r;
  const Number first_x = commit(key, seed, 1, r[0]);
  for (unsigned level = 2; level <= parameters.t; ++level) {
    store(parts.x(level), commit(key, seed, level, r[level - 1]).data());
  }

  const MutableBytes challenge = parts.challenge();
  key.public_key.state().challenge(challenge, bytes_of(first_x.data(), parameters.modulus_size()),
                                   parts.later_xs(), message);
  mark_public(challenge.data(), challenge.size());

  for (unsigned level = 1; level <= parameters.t; ++level) {
    store(parts.y(level), respond(key, challenge, level, r[level - 1]).data());
  }
  mark_public(signature.data(), signature.size());
}

}  // namespace

bool SecretKey::sign(ByteView message, MutableBytes signature) const {
  // A signature that is right modulo only one factor would reveal that factor.
  const bool sound = signature.size() == public_key().parameters().signature_size() &&
                     on_wiped_stack<kSignStackDepth>([&] {
                       sign_unchecked(*state_, message, signature);
                       return public_key().verify(message, signature);
                     });
  if (!sound) sodium_memzero(signature.data(), signature.size());
  return sound;
}

}  // namespace effs
