#include "bench/effs/comparison/ffs.h"

#include "effs/limbs.h"
#include "hash/sha256.h"

namespace flowsign::comparison {
namespace {

auto ffs_challenge(const Integer& x, core::ByteView message) {
  const mpz_srcptr raw = x.get_mpz_t();
  const core::Digest digest =
      core::sha256(effs::bytes_of(mpz_limbs_read(raw), mpz_size(raw) * sizeof(mp_limb_t)), message);
  decltype(FfsSignature::challenge) challenge;
  std::copy_n(digest.begin(), challenge.size(), challenge.begin());
  return challenge;
}

}  // namespace

FfsKey::FfsKey(const FactoredModulus& factored, bool small_key) : modulus(factored) {
  Integer prime = 1;
  while (s.size() < kFfsSecrets) {
    if (small_key) {
      mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
      if (jacobi(prime, modulus.p) != 1 || jacobi(prime, modulus.q) != 1) continue;
      v.push_back(prime);
      s.push_back(modulus.square_root(inverse(prime, modulus.n)));
    } else {
      s.push_back(random_below(modulus.n));
      v.push_back(inverse(s.back() * s.back(), modulus.n));
    }
  }
}

Ffs::Ffs(FfsKey key, bool crt, unsigned table_bits)
    : key_(std::move(key)), table_bits_(table_bits) {
  if (crt) {
    tables_ = {make_table(key_.modulus.p), make_table(key_.modulus.q)};
  } else {
    tables_ = {make_table(key_.modulus.n)};
  }
}

Ffs::Table Ffs::make_table(const Integer& modulus) const {
  Table table{modulus, {}};
  for (size_t j = 0; j < kFfsSecrets; ++j) {
    if (j % table_bits_ == 0) table.groups.push_back({1});
    std::vector<Integer>& products = table.groups.back();
    const Integer secret = key_.s[j] % modulus;
    for (size_t i = 0, count = products.size(); i < count; ++i) {
      products.push_back(products[i] * secret % modulus);
    }
  }
  return table;
}

Integer Ffs::respond(const Table& table, const Integer& r, core::ByteView challenge) const {
  Integer y = r % table.modulus;
  for (size_t first = 0; first < kFfsSecrets; first += table_bits_) {
    const auto count = static_cast<unsigned>(std::min<size_t>(table_bits_, kFfsSecrets - first));
    if (const unsigned subset = effs::bits_at(challenge, first, count); subset != 0) {
      y = y * table.groups[first / table_bits_][subset] % table.modulus;
    }
  }
  return y;
}

FfsSignature Ffs::sign(core::ByteView message) const {
  const Integer r = random_below(key_.modulus.n);
  const auto challenge = ffs_challenge(r * r % key_.modulus.n, message);
  const Integer first = respond(tables_.front(), r, challenge);
  if (tables_.size() == 1) return {challenge, first};
  return {challenge, key_.modulus.combine(first, respond(tables_.back(), r, challenge))};
}

bool Ffs::verify(core::ByteView message, const FfsSignature& signature) const {
  const Integer& n = key_.modulus.n;
  if (signature.y <= 0 || signature.y >= n) return false;
  Integer picked = 1;
  for (size_t j = 0; j < kFfsSecrets; ++j) {
    if (!effs::bit_at(signature.challenge, j)) continue;
    picked *= key_.v[j];
    if (picked > n) picked %= n;
  }
  return ffs_challenge(signature.y * signature.y * picked % n, message) == signature.challenge;
}

}  // namespace flowsign::comparison
