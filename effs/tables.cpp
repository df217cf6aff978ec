#include "effs/tables.h"

namespace effs {
namespace {

constexpr size_t kLimbsPerCacheLine = 64 / sizeof(Limb);

constexpr size_t subsets_of(size_t members) {
  return (size_t{1} << members) - 1;
}

// For a square v and p = 3 mod 4, s = v^((p-3)/4) has s² = v^((p-1)/2) / v = 1/v.
Half inverse_root(const Field& field, Limb v) {
  Half exponent{};
  mpn_rshift(exponent.data(), field.modulus(), field.limbs(), 2);
  return field.power({v}, exponent);
}

}  // namespace

Tables::Tables(const Ring& ring, const Field& p, const Field& q, std::span<const uint16_t> v,
               unsigned w)
    : ring_(ring),
      k_(static_cast<unsigned>(v.size())),
      w_(w),
      products_(make_secret<Limb>(products() * ring.shape().width)) {
  const Half exponent{2 * ring.shape().radix_bits};
  Element r_squared;
  ring.pack(r_squared.data(), p.power({2}, exponent), q.power({2}, exponent));
  for (unsigned j = 0; j < k_; ++j) {
    const unsigned group = j / w_;
    const unsigned member = 1U << (j % w_);
    Limb* const secret = product(group, member);
    ring.pack(secret, inverse_root(p, v[j]), inverse_root(q, v[j]));
    ring.multiply(secret, secret, r_squared.data());
    for (unsigned earlier = 1; earlier < member; ++earlier) {
      ring.multiply(product(group, member | earlier), secret, product(group, earlier));
    }
  }
}

size_t Tables::products_for(size_t k, unsigned w) {
  return k / w * subsets_of(w) + subsets_of(k % w);
}

Limb* Tables::product(unsigned group, unsigned subset) const {
  return products_.get() + (group * subsets_of(w_) + subset - 1) * ring_.shape().width;
}

template <typename Visit>
void Tables::for_each_picked(ByteView challenge, unsigned level, Visit visit) const {
  for (unsigned first = 0, group = 0; first < k_; first += w_, ++group) {
    const unsigned subset = bits_at(challenge, (level - 1) * k_ + first, std::min(w_, k_ - first));
    if (subset != 0) visit(product(group, subset));
  }
}

void Tables::prefetch(ByteView challenge, unsigned level) const {
  for_each_picked(challenge, level, [&](const Limb* picked) {
    for (size_t i = 0; i < ring_.shape().width; i += kLimbsPerCacheLine)
      __builtin_prefetch(picked + i);
    asm volatile("");  // or gcc drops the whole function, as one without effect
  });
}

void Tables::apply(Limb* value, ByteView challenge, unsigned level) const {
  for_each_picked(challenge, level,
                  [&](const Limb* picked) { ring_.multiply(value, value, picked); });
}

}  // namespace effs
