#include "effs/public_key.h"

#include "effs/encoding.h"
#include "effs/primes.h"
#include "effs/secret_memory.h"

namespace effs {
namespace {

using Key = PublicKey::State;
using Parts = SignatureParts<const uint8_t>;

// Every v fits 16 bits, so a limb below this has room for one more.
constexpr Limb kRoomForFactor = Limb{1} << (GMP_LIMB_BITS - 16);
constexpr size_t kMaxProductLimbs = limbs_for(16 * kMaxChallengeBits) + 1;

void load_modulus(Key& key, ByteView bytes) {
  if ((bytes.front() & 3) != 1 || (bytes.back() & 0x80) == 0) {
    throw Error("the eFFS modulus is not of its stated length, or not 1 modulo 4");
  }
  load(key.n.data(), key.limbs, bytes);
  if (mpn_perfect_square_p(key.n.data(), key.limbs) != 0) {
    throw Error("the eFFS modulus is a square");
  }
  mpn_rshift(key.half_n.data(), key.n.data(), key.limbs, 1);
}

// Bit i of the map says that the i-th prime is one of the v.
void load_primes(Key& key, ByteView map) {
  if (map.back() == 0 || 8 * map.size() > kSmallPrimeCount) {
    throw Error("the eFFS key has extra bytes at its end");
  }
  // In a toy modulus the two factors are themselves small.
  const bool toy = key.parameters.modulus_bits <= 32;
  for (size_t i = 0; i < 8 * map.size(); ++i) {
    const uint16_t prime = small_primes()[i];
    const int symbol = jacobi_vartime(prime, key.n.data(), key.limbs);
    if (symbol == 0 && !toy) throw Error("the eFFS modulus has a small factor");
    if (!bit_at(map, i)) continue;
    if (symbol != 1) throw Error("the eFFS key lists a prime that is not a square");
    key.v.push_back(prime);
  }
  if (key.v.size() != key.parameters.k) throw Error("the eFFS key does not list k primes");
}

bool nonzero_and_at_most(const Number& number, const Number& bound, size_t limbs) {
  return mpn_zero_p(number.data(), limbs) == 0 && mpn_cmp(number.data(), bound.data(), limbs) <= 0;
}

// The product of the v that a level's challenge bits pick. Returns its length in limbs.
size_t product_of_picked(Limb* product, const Key& key, ByteView challenge, unsigned level) {
  const unsigned k = key.parameters.k;
  size_t limbs = 1;
  product[0] = 1;
  Limb pending = 1;
  const auto absorb = [&] {
    product[limbs] = mpn_mul_1(product, product, limbs, pending);
    limbs += product[limbs] != 0 ? 1 : 0;
    pending = 1;
  };
  for (unsigned first = 0; first < k; first += 16) {
    unsigned picks = bits_at(challenge, (level - 1) * k + first, std::min(16U, k - first));
    for (; picks != 0; picks &= picks - 1) {
      if (pending >= kRoomForFactor) absorb();
      pending *= key.v[first + std::countr_zero(picks)];
    }
  }
  absorb();
  return limbs;
}

// z = y² · ∏ v^b mod n, which is the signer's x if y is right. False if y is out of range:
// y = 0 would give z = 0 for any b, and n - y would give the same z as y.
bool recompute_x(Number& z, const Key& key, const Parts& parts, unsigned level,
                 const Squarer& squarer) {
  Number y;
  load(y.data(), key.limbs, parts.y(level));
  if (!nonzero_and_at_most(y, key.half_n, key.limbs)) return false;

  std::array<Limb, kMaxProductLimbs> picked;
  const size_t picked_limbs = product_of_picked(picked.data(), key, parts.challenge(), level);
  squarer.square_and_multiply(z, y, {picked.data(), picked_limbs});
  return true;
}

bool later_xs_in_range(const Key& key, const Parts& parts) {
  for (unsigned level = 2; level <= key.parameters.t; ++level) {
    Number x;
    load(x.data(), key.limbs, parts.x(level));
    if (mpn_zero_p(x.data(), key.limbs) != 0) return false;
    if (mpn_cmp(x.data(), key.n.data(), key.limbs) >= 0) return false;
  }
  return true;
}

bool first_level_holds(const Key& key, const Parts& parts, ByteView message,
                       const Squarer& squarer) {
  Number z;
  if (!later_xs_in_range(key, parts) || !recompute_x(z, key, parts, 1, squarer)) return false;
  Digest buffer;
  const MutableBytes expected = std::span(buffer).first(parts.challenge().size());
  key.challenge(expected, bytes_of(z.data(), key.parameters.modulus_size()), parts.later_xs(),
                message);
  return std::memcmp(expected.data(), parts.challenge().data(), expected.size()) == 0;
}

bool later_levels_hold(const Key& key, const Parts& parts, unsigned from, unsigned to,
                       const Squarer& squarer) {
  for (unsigned level = from + 1; level <= to; ++level) {
    Number z;
    const ByteView x = parts.x(level);
    if (!recompute_x(z, key, parts, level, squarer)) return false;
    if (std::memcmp(z.data(), x.data(), x.size()) != 0) return false;
  }
  return true;
}

bool well_formed(const Parameters& parameters, ByteView signature, unsigned from, unsigned to) {
  return signature.size() == parameters.signature_size() && 1 <= from && from <= to &&
         to <= parameters.t;
}

}  // namespace

PublicKey::State::State(ByteView encoding, Sizes sizes)
    : parameters(parse_header(encoding, sizes)), limbs(limbs_for(parameters.modulus_bits)) {
  const ByteView body = encoding.subspan(kHeaderSize);
  if (body.size() <= parameters.modulus_size()) throw Error("the eFFS key is cut short");
  load_modulus(*this, body.first(parameters.modulus_size()));
  load_primes(*this, body.subspan(parameters.modulus_size()));
  encoded.assign(encoding.begin(), encoding.end());
  require_sodium();
  digest = hash(kPublicKeyLabel, {encoded});
}

void PublicKey::State::challenge(MutableBytes b, ByteView first_x, ByteView later_xs,
                                 ByteView message) const {
  const Digest whole = hash(kChallengeLabel, {digest, first_x, later_xs, message});
  std::memcpy(b.data(), whole.data(), b.size());
  const size_t spare_bits = 8 * b.size() - size_t{parameters.k} * parameters.t;
  b.back() &= static_cast<uint8_t>(0xff >> spare_bits);
}

bool PublicKey::State::verify(ByteView message, ByteView signature, unsigned level,
                              const Squarer& squarer) const {
  if (!well_formed(parameters, signature, 1, level)) return false;
  const Parts parts(parameters, signature);
  return first_level_holds(*this, parts, message, squarer) &&
         later_levels_hold(*this, parts, 1, level, squarer);
}

void PublicKey::State::square_and_multiply(Number& z, const Number& y,
                                           std::span<const Limb> picked) const {
  std::array<Limb, 2 * kMaxLimbs + kMaxProductLimbs> wide;
  std::array<Limb, kMaxLimbs + kMaxProductLimbs> quotient;
  // Reducing the square first halves the multiplication that follows.
  mpn_sqr(wide.data(), y.data(), limbs);
  mpn_tdiv_qr(quotient.data(), z.data(), 0, wide.data(), 2 * limbs, n.data(), limbs);
  if (limbs >= picked.size()) {
    mpn_mul(wide.data(), z.data(), limbs, picked.data(), picked.size());
  } else {
    mpn_mul(wide.data(), picked.data(), picked.size(), z.data(), limbs);
  }
  mpn_tdiv_qr(quotient.data(), z.data(), 0, wide.data(), limbs + picked.size(), n.data(), limbs);
}

PublicKey PublicKey::parse(ByteView encoded, Sizes sizes) {
  return PublicKey(std::make_shared<const State>(encoded, sizes));
}

ByteView PublicKey::encoded() const {
  return state_->encoded;
}

const Parameters& PublicKey::parameters() const {
  return state_->parameters;
}

bool PublicKey::verify(ByteView message, ByteView signature, unsigned level) const {
  return state_->verify(message, signature, level, *state_);
}

bool PublicKey::raise(ByteView signature, unsigned from, unsigned to) const {
  return well_formed(parameters(), signature, from, to) &&
         later_levels_hold(*state_, Parts(parameters(), signature), from, to, *state_);
}

}  // namespace effs
