// OpenSSL's DSA, in the group of RFC 5114 with a 2048-bit p and a 256-bit q. A signature is r ‖ s.
#include <openssl/dsa.h>

#include "bench/effs/comparison/adapter.h"
#include "sig/openssl.h"

namespace flowsign::comparison {
namespace {

namespace openssl = core::openssl;
using core::ByteView;
using openssl::must;
using openssl::Number;

constexpr size_t kDsaOrderSize = 32;
constexpr size_t kDsaSignatureSize = 2 * kDsaOrderSize;
using DsaDer = std::array<uint8_t, kDsaSignatureSize + 8>;
using DsaPair = openssl::Owned<DSA_SIG, DSA_SIG_free>;

class DsaPublic final : public core::PublicKey {
 public:
  DsaPublic(ByteView y, const openssl::Key& key)
      : y_(y.begin(), y.end()), digest_(core::sha256(y)), verifier_(key, EVP_PKEY_verify_init_ex) {}

  const core::Digest& fingerprint() const override { return digest_; }
  ByteView material() const override { return y_; }
  size_t signature_size() const override { return kDsaSignatureSize; }
  unsigned strength_bits(unsigned /*level*/) const override { return 112; }
  core::Nanos nominal_check_time() const override { return 400 * core::kMicrosecond; }

  std::optional<core::KeyPeriod> verify(ByteView message, ByteView signature,
                                        unsigned /*level*/) const override {
    if (signature.size() != kDsaSignatureSize) return std::nullopt;
    const DsaPair pair(DSA_SIG_new());
    DSA_SIG_set0(pair.get(), openssl::public_number(signature.first(kDsaOrderSize)).release(),
                 openssl::public_number(signature.last(kDsaOrderSize)).release());
    DsaDer der;
    uint8_t* cursor = der.data();
    const int size = i2d_DSA_SIG(pair.get(), &cursor);
    if (size <= 0 || !verifier_.verify(message, ByteView(der).first(size))) return std::nullopt;
    return core::KeyPeriod{};
  }

 private:
  core::Bytes y_;
  core::Digest digest_;
  openssl::Operation verifier_;
};

class DsaSecret final : public core::SecretKey {
 public:
  DsaSecret(ByteView y, const openssl::Key& key)
      : public_(std::make_shared<DsaPublic>(y, key)), signer_(key, EVP_PKEY_sign_init_ex) {}

  core::PublicKeyRef public_key() const override { return public_; }
  bool slow() const override { return true; }

  bool sign(ByteView message, core::MutableBytes signature) const override {
    DsaDer der;
    const auto size = static_cast<long>(signer_.sign(message, der));
    const uint8_t* cursor = der.data();
    const DsaPair pair(d2i_DSA_SIG(nullptr, &cursor, size));
    if (!pair || signature.size() != kDsaSignatureSize) return false;
    const BIGNUM* r = nullptr;
    const BIGNUM* s = nullptr;
    DSA_SIG_get0(pair.get(), &r, &s);
    return openssl::store(*r, signature.first(kDsaOrderSize)) &&
           openssl::store(*s, signature.last(kDsaOrderSize));
  }

 private:
  core::PublicKeyRef public_;
  openssl::Operation signer_;
};

class DsaBase final : public core::BaseScheme {
 public:
  // OpenSSL knows the group by name only for Diffie–Hellman, and making a new one takes seconds.
  DsaBase() {
    const openssl::Key group = openssl::KeyBuilder()
                                   .text(OSSL_PKEY_PARAM_GROUP_NAME, "dh_2048_256")
                                   .build("DHX", EVP_PKEY_KEY_PARAMETERS);
    must(group != nullptr);
    p_ = openssl::number_of(*group, OSSL_PKEY_PARAM_FFC_P);
    q_ = openssl::number_of(*group, OSSL_PKEY_PARAM_FFC_Q);
    g_ = openssl::number_of(*group, OSSL_PKEY_PARAM_FFC_G);
  }

  size_t public_size() const override { return kModulusSize; }
  size_t signature_size() const override { return kDsaSignatureSize; }

  core::SecretKeyRef derive(const core::Seed& seed) const override {
    const openssl::Scratch scratch(BN_CTX_new());
    const Number x = openssl::secret_number(seed.view());
    const Number y = openssl::public_number({});
    std::array<uint8_t, kModulusSize> material;
    must(BN_mod(x.get(), x.get(), q_.get(), scratch.get()) == 1 &&
         BN_mod_exp(y.get(), g_.get(), x.get(), p_.get(), scratch.get()) == 1 &&
         openssl::store(*y, material));
    return std::make_shared<DsaSecret>(
        material, with_y(y).number(OSSL_PKEY_PARAM_PRIV_KEY, x).build("DSA", EVP_PKEY_KEYPAIR));
  }

  core::PublicKeyRef open(ByteView material) const override {
    const Number y = openssl::public_number(material);
    return std::make_shared<DsaPublic>(material, with_y(y).build("DSA", EVP_PKEY_PUBLIC_KEY));
  }

 private:
  openssl::KeyBuilder with_y(const Number& y) const {
    openssl::KeyBuilder builder;
    builder.number(OSSL_PKEY_PARAM_FFC_P, p_)
        .number(OSSL_PKEY_PARAM_FFC_Q, q_)
        .number(OSSL_PKEY_PARAM_FFC_G, g_)
        .number(OSSL_PKEY_PARAM_PUB_KEY, y);
    return builder;
  }

  Number p_;
  Number q_;
  Number g_;
};

}  // namespace

const core::BaseScheme& dsa_base() {
  static const DsaBase base;
  return base;
}

Scheme make_dsa() {
  const size_t group_size = 2 * kModulusSize + kDsaOrderSize;  // p, g and q
  return {dsa_base().derive(core::Seed::random()), group_size + kDsaOrderSize,
          group_size + kModulusSize};
}

}  // namespace flowsign::comparison
