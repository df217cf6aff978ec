#include "sig/openssl.h"

#include "hash/sha256.h"

namespace flowsign::core::openssl {

Number secret_number(ByteView big_endian) {
  Number number(BN_secure_new());
  must(number && BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), number.get()));
  BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

Number public_number(ByteView big_endian) {
  Number number(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
  must(number != nullptr);
  return number;
}

Number number_of(const EVP_PKEY& key, const char* name) {
  BIGNUM* number = nullptr;
  EVP_PKEY_get_bn_param(&key, name, &number);
  return Number(number);
}

bool store(const BIGNUM& number, MutableBytes output) {
  return BN_bn2binpad(&number, output.data(), static_cast<int>(output.size())) >= 0;
}

KeyBuilder::KeyBuilder() : parts_(OSSL_PARAM_BLD_new()) {
  must(parts_ != nullptr);
}

KeyBuilder& KeyBuilder::number(const char* name, const Number& value) {
  must(OSSL_PARAM_BLD_push_BN(parts_.get(), name, value.get()) == 1);
  return *this;
}

KeyBuilder& KeyBuilder::text(const char* name, const char* value) {
  must(OSSL_PARAM_BLD_push_utf8_string(parts_.get(), name, value, 0) == 1);
  return *this;
}

KeyBuilder& KeyBuilder::bytes(const char* name, ByteView value) {
  must(OSSL_PARAM_BLD_push_octet_string(parts_.get(), name, value.data(), value.size()) == 1);
  return *this;
}

Key KeyBuilder::build(const char* type, int selection) {
  const QuietErrors quiet;
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parts(OSSL_PARAM_BLD_to_param(parts_.get()));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  must(parts && context && EVP_PKEY_fromdata_init(context.get()) == 1);
  EVP_PKEY* key = nullptr;
  const bool built = EVP_PKEY_fromdata(context.get(), &key, selection, parts.get()) == 1;
  Key owned(key);
  return built ? std::move(owned) : nullptr;
}

Operation::Operation(const Key& key, int (*start)(EVP_PKEY_CTX*, const OSSL_PARAM*),
                     const OSSL_PARAM* settings)
    : ready_(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr)) {
  must(ready_ && start(ready_.get(), settings) == 1);
}

size_t Operation::sign(ByteView message, MutableBytes signature) const {
  const QuietErrors quiet;
  const Digest digest = sha256(message);
  const Context context(EVP_PKEY_CTX_dup(ready_.get()));
  size_t size = signature.size();
  const bool done = context && EVP_PKEY_sign(context.get(), signature.data(), &size, digest.data(),
                                             digest.size()) == 1;
  return done ? size : 0;
}

bool Operation::verify(ByteView message, ByteView signature) const {
  const QuietErrors quiet;
  const Digest digest = sha256(message);
  const Context context(EVP_PKEY_CTX_dup(ready_.get()));
  return context && EVP_PKEY_verify(context.get(), signature.data(), signature.size(),
                                    digest.data(), digest.size()) == 1;
}

}  // namespace flowsign::core::openssl
