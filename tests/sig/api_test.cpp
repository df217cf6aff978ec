#include <flowsign/keys.h>
#include <sodium.h>

#include "samples.h"

namespace flowsign::core::testing {
namespace {

using SecretHandle = std::unique_ptr<flowsign_secret_key, decltype(&flowsign_secret_key_free)>;
using PublicHandle = std::unique_ptr<flowsign_public_key, decltype(&flowsign_public_key_free)>;

SecretHandle secret_handle(const std::string& name) {
  const std::string text = sample_text(name + ".key");
  flowsign_secret_key* key = nullptr;
  REQUIRE(flowsign_secret_key_parse(text.data(), text.size(), &key, nullptr) == FLOWSIGN_OK);
  return {key, flowsign_secret_key_free};
}

PublicHandle public_handle(const std::string& name) {
  const std::string text = sample_text(name + ".pub");
  flowsign_public_key* key = nullptr;
  REQUIRE(flowsign_public_key_parse(text.data(), text.size(), &key, nullptr) == FLOWSIGN_OK);
  return {key, flowsign_public_key_free};
}

Bytes sample_signature(const std::string& name) {
  const std::string hex = sample_text(name + ".sig");
  Bytes signature(hex.size() / 2);
  sodium_hex2bin(signature.data(), signature.size(), hex.data(), hex.size(), "\n", nullptr,
                 nullptr);
  return signature;
}

flowsign_status verify_single(const PublicHandle& key, ByteView message, ByteView signature,
                              uint32_t level = 0, flowsign_key_period* period = nullptr) {
  return flowsign_verify(key.get(), message.data(), message.size(), signature.data(),
                         signature.size(), level, period);
}

TEST_CASE("every committed key still opens, signs, and verifies its committed signature") {
  const std::string name =
      GENERATE("ed25519", "ecdsa", "rsa", "effs", "effs-levels", "ed25519-fs", "pem-ed25519",
               "pem-ecdsa", "pem-sec1", "pem-rsa", "pem-pkcs1", "pem-pss");
  CAPTURE(name);
  const PublicHandle half = public_handle(name);
  Bytes signature = sample_signature(name);
  CHECK(verify_single(half, bytes_of(sample_text("message.txt")), signature) == FLOWSIGN_OK);
  CHECK(verify_single(half, {}, signature) == FLOWSIGN_NOT_AUTHENTIC);

  const SecretHandle key = secret_handle(name);
  CHECK(flowsign_sign(key.get(), nullptr, 0, signature.data(), signature.size() - 1) ==
        FLOWSIGN_TOO_LARGE);
  CHECK(flowsign_sign(key.get(), nullptr, 0, signature.data(), signature.size()) == FLOWSIGN_OK);
  CHECK(verify_single(half, {}, signature) == FLOWSIGN_OK);
}

TEST_CASE("a single message's signature is not one over the bare bytes") {
  const std::string message = sample_text("message.txt");
  CHECK_FALSE(sample_key("ed25519")->public_key()->verify(bytes_of(message),
                                                          sample_signature("ed25519"), 1));
}

TEST_CASE("a single message is checked at a level, and raised") {
  const PublicHandle key = public_handle("effs-levels");
  const std::string text = sample_text("message.txt");
  const ByteView message = bytes_of(text);
  const auto raise = [&](const Bytes& signature, uint32_t from, uint32_t to) {
    return flowsign_raise(key.get(), message.data(), message.size(), signature.data(),
                          signature.size(), from, to);
  };
  const Bytes signature = sample_signature("effs-levels");
  const Bytes altered = with_bit_flipped(signature, size_t{8} * 300);
  CHECK(verify_single(key, message, altered, 1) == FLOWSIGN_OK);
  CHECK(verify_single(key, message, altered) == FLOWSIGN_NOT_AUTHENTIC);
  CHECK(verify_single(key, message, signature, 3) == FLOWSIGN_INVALID);
  CHECK(raise(signature, 1, 0) == FLOWSIGN_OK);
  CHECK(raise(altered, 1, 0) == FLOWSIGN_NOT_AUTHENTIC);
  CHECK(raise(signature, 2, 2) == FLOWSIGN_OK);
  CHECK(raise(altered, 2, 2) == FLOWSIGN_NOT_AUTHENTIC);
  CHECK(raise(signature, 0, 2) == FLOWSIGN_INVALID);
  CHECK(flowsign_public_key_strength_bits(key.get(), 0) == 112);
  CHECK(flowsign_public_key_strength_bits(key.get(), 3) == 0);
}

TEST_CASE("evolving refuses a longer skip than the caller allows") {
  const SecretHandle key = secret_handle("ed25519-fs");
  flowsign_key_period period{};
  REQUIRE(verify_single(public_handle("ed25519-fs"), bytes_of(sample_text("message.txt")),
                        sample_signature("ed25519-fs"), 0, &period) == FLOWSIGN_OK);
  CHECK(period.end_ns == flowsign_secret_key_period(key.get()).end_ns);

  constexpr Nanos kSkip = 7200 * kSecond;
  flowsign_secret_key* evolved = nullptr;
  flowsign_error error;
  CHECK(flowsign_secret_key_evolve(key.get(), period.end_ns + kSkip, kSkip - 1, &evolved, &error) ==
        FLOWSIGN_KEY_PERIOD);
  CHECK(mentions(error.message, "2 hours past"));
  CHECK(evolved == nullptr);
  REQUIRE(flowsign_secret_key_evolve(key.get(), period.end_ns + kSkip, kSkip, &evolved, &error) ==
          FLOWSIGN_OK);
  CHECK(flowsign_secret_key_period(evolved).begin_ns == period.end_ns + kSkip);
  flowsign_secret_key_free(evolved);
}

TEST_CASE("encoding measures, and never writes past its buffer") {
  const PublicHandle key = public_handle("ecdsa");
  size_t size = 0;
  CHECK(flowsign_public_key_encode(key.get(), nullptr, 0, &size) == FLOWSIGN_TOO_LARGE);
  std::string text(size + 1, '?');
  CHECK(flowsign_public_key_encode(key.get(), text.data(), size, &size) == FLOWSIGN_TOO_LARGE);
  CHECK(text.back() == '?');
  CHECK(flowsign_public_key_encode(key.get(), text.data(), size + 1, &size) == FLOWSIGN_OK);
  CHECK(text.c_str() + std::string("\n") == sample_text("ecdsa.pub"));
}

TEST_CASE("a setting that does not fit the scheme is refused") {
  const auto generate = [](flowsign_key_settings settings) {
    settings.size = sizeof settings;
    return generate_key(settings);
  };
  check_refused(generate({}), "unknown signature scheme");
  check_refused(generate({.scheme = FLOWSIGN_ED25519, .bits = 2048}), "choice of bits");
  check_refused(generate({.scheme = FLOWSIGN_RSA, .bits = 1024}), "2048, 3072 or 4096");
  check_refused(generate({.scheme = FLOWSIGN_RSA, .levels = 2}), "only eFFS");
  check_refused(generate({.scheme = FLOWSIGN_EFFS, .levels = 3}), "1, 2, 4 or 8");
  check_refused(generate({.scheme = FLOWSIGN_EFFS, .table_window = 260}), "1 to 16");
  check_refused(generate({.scheme = FLOWSIGN_ECDSA, .key_period_s = 60}), "built on Ed25519");
  check_refused(generate({.scheme = FLOWSIGN_ED25519, .periods = 8}), "only forward-secure");
}

}  // namespace
}  // namespace flowsign::core::testing
