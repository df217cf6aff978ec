// Signing. Until the self-check, only the challenge decides a branch or an address.
#include "effs/encoding.h"
#include "effs/public_key.h"
#include "effs/secret_key.h"

namespace effs {
namespace {

// Signing goes about 18 KB deep, most of it the r of sixteen levels.
constexpr size_t kSignStackDepth = size_t{24} << 10;

// The message alone keeps r from serving two challenges, even in a forked process. The count keeps
// a fault in this hash from repeating an r, and the key's own randomness does so across restarts.
Digest nonce_seed(const SecretKey::State& key, ByteView message) {
  const Limb count = key.signatures.fetch_add(1, std::memory_order_relaxed);
  return hash(kNonceLabel, {key.factors->nonce_key, bytes_of(&count, sizeof count), message});
}

// Draws one level's r and returns its x. `weighted_r` is ready for Ring::join(), and so is any
// multiple of it.
Number commit(const SecretKey::State& key, const Digest& seed, unsigned level,
              Element& weighted_r) {
  const Ring& ring = *key.ring;
  std::array<uint8_t, Ring::kMaxRandomSize> buffer;
  const MutableBytes random = std::span(buffer).first(ring.shape().random_size);
  expand(random, seed, level);

  ring.multiply_by_random(weighted_r.data(), key.factors->weights.data(), random);
  Element weighted_x;
  ring.multiply_by_random(weighted_x.data(), weighted_r.data(), random);
  return ring.join(weighted_x.data());
}

// y = ±r · ∏ s^b, whichever is below n/2.
Number respond(const SecretKey::State& key, ByteView challenge, unsigned level,
               Element& weighted_r) {
  key.tables.prefetch(challenge, level);
  key.tables.apply(weighted_r.data(), challenge, level);
  Number y = key.ring->join(weighted_r.data());

  const PublicKey::State& public_key = key.public_key.state();
  Number other;
  const Limb too_large =
      mpn_sub_n(other.data(), public_key.half_n.data(), y.data(), public_key.limbs);
  mpn_sub_n(other.data(), public_key.n.data(), y.data(), public_key.limbs);
  mpn_cnd_swap(too_large, y.data(), other.data(), public_key.limbs);
  return y;
}

// False if an r is zero modulo one factor. The signature would verify, and reveal that factor.
// Out of line, or the self-check would go on top of its frame, deeper than the wipe.
[[gnu::noinline]] bool sign_unchecked(const SecretKey::State& key, ByteView message,
                                      MutableBytes signature) {
  const Parameters& parameters = key.public_key.parameters();
  const SignatureParts<uint8_t> parts(parameters, signature);
  const Digest seed = nonce_seed(key, message);

  std::array<Element, kMaxLevels> r;
  const Number first_x = commit(key, seed, 1, r[0]);
  for (unsigned level = 2; level <= parameters.t; ++level) {
    store(parts.x(level), commit(key, seed, level, r[level - 1]).data());
  }

  const MutableBytes challenge = parts.challenge();
  key.public_key.state().challenge(challenge, bytes_of(first_x.data(), parameters.modulus_size()),
                                   parts.later_xs(), message);
  mark_public(challenge.data(), challenge.size());

  bool faulty = false;
  for (unsigned level = 1; level <= parameters.t; ++level) {
    faulty |= key.ring->has_blank_half(r[level - 1].data());
    store(parts.y(level), respond(key, challenge, level, r[level - 1]).data());
  }
  mark_public(signature.data(), signature.size());
  mark_public(&faulty, sizeof faulty);
  return !faulty;
}

// A signature that is right modulo only one factor would reveal that factor.
bool passes_self_check(const SecretKey::State& key, ByteView message, ByteView signature) {
  const PublicKey::State& checker = key.public_key.state();
  const Squarer* squarer = key.vector_squarer.get();
  return checker.verify(message, signature, checker.parameters.t, squarer ? *squarer : checker);
}

}  // namespace

bool SecretKey::sign(ByteView message, MutableBytes signature) const {
  const bool sound = signature.size() == public_key().parameters().signature_size() &&
                     on_wiped_stack<kSignStackDepth>([&] {
                       const bool passed = sign_unchecked(*state_, message, signature) &&
                                           passes_self_check(*state_, message, signature);
                       state_->ring->wipe_registers();
                       return passed;
                     });
  if (!sound) sodium_memzero(signature.data(), signature.size());
  return sound;
}

}  // namespace effs
