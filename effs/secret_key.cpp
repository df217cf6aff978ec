#include "effs/secret_key.h"

#include "effs/encoding.h"
#include "effs/primes.h"
#include "effs/vector/vector.h"

namespace effs {
namespace {

// Making a key goes about 27 KB deep, most of it the scratch space of one exponentiation.
constexpr size_t kKeyStackDepth = size_t{48} << 10;

size_t plain_table_bytes(const Parameters& parameters, unsigned w) {
  return Tables::products_for(parameters.k, w) * parameters.modulus_size();
}

void validate_tables(const Parameters& parameters, unsigned w) {
  if (w == 0 || w > kMaxTableBits) throw Error("eFFS tables take 1 to 16 bits at a time");
  if (plain_table_bytes(parameters, w) > kMaxTableBytes) {
    throw Error("these eFFS tables would pass 256 MiB: take fewer bits at a time");
  }
}

// Vector tables are up to a third larger, and a key must load on every processor.
Arithmetic arithmetic_within_limit(const Parameters& parameters, const KeyOptions& options) {
  const bool fits = plain_table_bytes(parameters, options.table_bits) / 3 * 4 <= kMaxTableBytes;
  return fits ? options.arithmetic : std::min(options.arithmetic, Arithmetic::kScalar);
}

Secret<Factors> make_factors(ByteView p_and_q, Arithmetic arithmetic) {
  auto factors = make_secret<Factors>();
  const bool portable = arithmetic == Arithmetic::kPortable;
  factors->p = Field(p_and_q.first(p_and_q.size() / 2), portable);
  factors->q = Field(p_and_q.last(p_and_q.size() / 2), portable);
  return factors;
}

// By Fermat, 1/q = q^(p-2) modulo p. The low bits of p are 11, so nothing is borrowed.
Half inverse_of(const Field& q, const Field& p) {
  Half base{};
  Half exponent{};
  std::copy_n(q.modulus(), q.limbs(), base.begin());
  std::copy_n(p.modulus(), p.limbs(), exponent.begin());
  exponent[0] -= 2;
  return p.power(base, exponent);
}

// A map of the first k primes that are squares modulo both factors.
std::vector<uint8_t> map_of_squares(const Factors& factors, unsigned k) {
  const auto is_square = [](unsigned prime, const Field& field) {
    return jacobi_vartime(prime, field.modulus(), field.limbs()) == 1;
  };
  std::vector<uint8_t> map;
  for (size_t i = 0, found = 0; found < k; ++i) {
    if (i == kSmallPrimeCount) throw Error("too few small primes are squares for this eFFS key");
    if (i % 8 == 0) map.push_back(0);
    // Both are computed, so that the time does not say which factor refused a prime.
    const bool modulo_p = is_square(small_primes()[i], factors.p);
    const bool modulo_q = is_square(small_primes()[i], factors.q);
    if (modulo_p && modulo_q) {
      map.back() |= static_cast<uint8_t>(1U << (i % 8));
      ++found;
    }
  }
  return map;
}

PublicKey make_public_key(const Parameters& parameters, const Factors& factors, Sizes sizes) {
  Number n;
  factors.p.multiply_wide(n.data(), factors.p.modulus(), factors.q.modulus());
  const Header header = encode_header(parameters);
  const std::vector<uint8_t> map = map_of_squares(factors, parameters.k);
  std::vector<uint8_t> encoded;
  for (const ByteView part :
       {ByteView(header), bytes_of(n.data(), parameters.modulus_size()), ByteView(map)}) {
    encoded.insert(encoded.end(), part.begin(), part.end());
  }
  return PublicKey::parse(encoded, sizes);
}

void validate_factors(ByteView p_and_q) {
  const ByteView p = p_and_q.first(p_and_q.size() / 2);
  const ByteView q = p_and_q.last(p.size());
  if (sodium_compare(p.data(), q.data(), p.size()) <= 0 || !is_factor_vartime(p) ||
      !is_factor_vartime(q)) {
    throw Error("the eFFS secret key is damaged: its factors are not two fitting primes");
  }
}

}  // namespace

SecretKey::State::State(const Parameters& parameters, ByteView p_and_q, const KeyOptions& options)
    : factors(make_factors(p_and_q, options.arithmetic)),
      public_key(make_public_key(parameters, *factors, options.sizes)),
      ring(make_ring(factors->p, factors->q, p_and_q.size() / 2,
                     arithmetic_within_limit(parameters, options))),
      tables(*ring, factors->p, factors->q, public_key.state().v, options.table_bits) {
  if (options.arithmetic == Arithmetic::kVector) {
    vector_squarer = make_vector_squarer(public_key.state());
  }
  ring->pack(factors->weights.data(), inverse_of(factors->q, factors->p),
             inverse_of(factors->p, factors->q));
  Digest fresh;
  randombytes_buf(fresh.data(), fresh.size());
  factors->nonce_key = hash(kNonceKeyLabel, {p_and_q, public_key.state().digest, fresh});
  ring->wipe_registers();
  factors->p.mark_as_secret();
  factors->q.mark_as_secret();
  ring->mark_as_secret();
  mark_secret(&factors->weights, sizeof factors->weights);
  mark_secret(&factors->nonce_key, sizeof factors->nonce_key);
  mark_secret(tables.memory().data(), tables.memory().size_bytes());
}

SecretKey SecretKey::generate(const Parameters& parameters, const KeyOptions& options) {
  const auto seed = make_secret<std::array<uint8_t, kSeedSize>>();
  randombytes_buf(seed->data(), seed->size());
  return from_seed(*seed, parameters, options);
}

SecretKey SecretKey::from_seed(std::span<const uint8_t, kSeedSize> seed,
                               const Parameters& parameters, const KeyOptions& options) {
  parameters.validate(options.sizes);
  validate_tables(parameters, options.table_bits);
  require_sodium();
  return on_wiped_stack<kKeyStackDepth>([&] {
    std::array<uint8_t, kMaxModulusBits / 8> buffer;
    const MutableBytes p_and_q = std::span(buffer).first(parameters.modulus_size());
    find_factors_vartime(seed, parameters, p_and_q);
    return SecretKey(std::make_shared<const State>(parameters, p_and_q, options));
  });
}

SecretKey SecretKey::parse(ByteView encoded, const KeyOptions& options) {
  const Parameters parameters = parse_header(encoded, options.sizes);
  validate_tables(parameters, options.table_bits);
  const ByteView p_and_q = encoded.subspan(kHeaderSize);
  if (p_and_q.size() != parameters.modulus_size()) {
    throw Error("the eFFS secret key has the wrong length");
  }
  return on_wiped_stack<kKeyStackDepth>([&] {
    validate_factors(p_and_q);
    return SecretKey(std::make_shared<const State>(parameters, p_and_q, options));
  });
}

size_t SecretKey::encoded_size() const {
  return kHeaderSize + public_key().parameters().modulus_size();
}

void SecretKey::encode(MutableBytes output) const {
  if (output.size() != encoded_size()) throw Error("the buffer does not fit the eFFS secret key");
  const Parameters& parameters = public_key().parameters();
  const size_t factor_size = parameters.modulus_size() / 2;
  std::ranges::copy(encode_header(parameters), output.begin());
  store(output.subspan(kHeaderSize, factor_size), state_->factors->p.modulus());
  store(output.last(factor_size), state_->factors->q.modulus());
}

const PublicKey& SecretKey::public_key() const {
  return state_->public_key;
}

size_t SecretKey::table_products() const {
  return state_->tables.products();
}

size_t SecretKey::table_bytes() const {
  return state_->tables.memory().size_bytes();
}

}  // namespace effs
