// OpenSSL's DSA, in the group of RFC 5114 with a 2048-bit p and a 256-bit q.
#include <openssl/core_names.h>
#include <openssl/dsa.h>
#include <openssl/evp.h>

#include <stdexcept>

#include "bench/effs/comparison/adapter.h"

namespace flowsign::comparison {
namespace {

template <typename T, void (*Free)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), Free>>;
using OwnedKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using OwnedContext = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;
using OwnedSignature = Owned<DSA_SIG, DSA_SIG_free>;

void require_openssl(int status) {
  if (status <= 0) throw std::runtime_error("OpenSSL could not make a DSA key");
}

OwnedKey key_from(const char* type, OSSL_PARAM* parameters) {
  const OwnedContext context(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  require_openssl(EVP_PKEY_fromdata_init(context.get()));
  require_openssl(EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEY_PARAMETERS, parameters));
  return OwnedKey(key);
}

// OpenSSL knows the group by name only for Diffie–Hellman, and making a new one takes seconds.
OwnedKey standard_dsa_group() {
  char name[] = "dh_2048_256";
  OSSL_PARAM by_name[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name, 0),
                          OSSL_PARAM_construct_end()};
  OSSL_PARAM* numbers = nullptr;
  require_openssl(
      EVP_PKEY_todata(key_from("DHX", by_name).get(), EVP_PKEY_KEY_PARAMETERS, &numbers));
  return key_from("DSA", Owned<OSSL_PARAM, OSSL_PARAM_free>(numbers).get());
}

// A signature is r ‖ s.
class Dsa {
 public:
  static constexpr int kOrderSize = 32;
  static constexpr size_t kSignatureSize = size_t{2} * kOrderSize;
  static constexpr core::Nanos kCheckTime = 400 * core::kMicrosecond;

  Dsa() {
    const OwnedContext context(EVP_PKEY_CTX_new(standard_dsa_group().get(), nullptr));
    EVP_PKEY* key = nullptr;
    require_openssl(EVP_PKEY_keygen_init(context.get()));
    require_openssl(EVP_PKEY_keygen(context.get(), &key));
    key_.reset(key);
  }

  core::Bytes public_bytes() const {
    core::Bytes der(i2d_PublicKey(key_.get(), nullptr));
    uint8_t* cursor = der.data();
    require_openssl(i2d_PublicKey(key_.get(), &cursor));
    return der;
  }

  bool sign(const core::Digest& digest, core::MutableBytes signature) const {
    const OwnedContext context(EVP_PKEY_CTX_new(key_.get(), nullptr));
    Der der;
    size_t size = der.size();
    if (EVP_PKEY_sign_init(context.get()) <= 0 ||
        EVP_PKEY_sign(context.get(), der.data(), &size, digest.data(), digest.size()) <= 0) {
      return false;
    }
    const uint8_t* cursor = der.data();
    const OwnedSignature parsed(d2i_DSA_SIG(nullptr, &cursor, static_cast<long>(size)));
    if (!parsed) return false;
    const BIGNUM* r = nullptr;
    const BIGNUM* s = nullptr;
    DSA_SIG_get0(parsed.get(), &r, &s);
    return BN_bn2binpad(r, signature.data(), kOrderSize) > 0 &&
           BN_bn2binpad(s, signature.data() + kOrderSize, kOrderSize) > 0;
  }

  bool verify(const core::Digest& digest, core::ByteView signature) const {
    const OwnedSignature parsed(DSA_SIG_new());
    DSA_SIG_set0(parsed.get(), BN_bin2bn(signature.data(), kOrderSize, nullptr),
                 BN_bin2bn(signature.data() + kOrderSize, kOrderSize, nullptr));
    Der der;
    uint8_t* cursor = der.data();
    const int size = i2d_DSA_SIG(parsed.get(), &cursor);
    const OwnedContext context(EVP_PKEY_CTX_new(key_.get(), nullptr));
    return size > 0 && EVP_PKEY_verify_init(context.get()) > 0 &&
           EVP_PKEY_verify(context.get(), der.data(), size, digest.data(), digest.size()) == 1;
  }

 private:
  using Der = std::array<uint8_t, kSignatureSize + 8>;

  OwnedKey key_;
};

}  // namespace

Scheme make_dsa() {
  const size_t group_size = 2 * kModulusSize + Dsa::kOrderSize;  // p, g and q
  return {adapt<Dsa>(), group_size + Dsa::kOrderSize, group_size + kModulusSize};
}

}  // namespace flowsign::comparison
