// Lets the Python implementation talk to effs/. One request a line, with bytes in hex:
//   sign SEED BITS K T MESSAGE             answers SECRET-KEY PUBLIC-KEY SIGNATURE
//   verify PUBLIC-KEY MESSAGE SIGNATURE L  answers 01 or 00
#include <sodium.h>

#include <cstdio>
#include <iostream>
#include <string>

#include "effs/effs.h"

namespace {

using Bytes = std::vector<uint8_t>;

Bytes read_hex() {
  std::string text;
  std::cin >> text;
  Bytes bytes(text.size() / 2);
  sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr);
  return bytes;
}

void print_hex(effs::ByteView bytes) {
  for (const uint8_t byte : bytes) std::printf("%02x", byte);
  std::puts("");
}

void answer_sign() {
  Bytes seed = read_hex();
  seed.resize(effs::kSeedSize);
  effs::Parameters parameters;
  std::cin >> parameters.modulus_bits >> parameters.k >> parameters.t;
  const auto key = effs::SecretKey::from_seed(std::span(seed).first<effs::kSeedSize>(), parameters,
                                              {.sizes = effs::Sizes::kAnyForTesting});
  Bytes encoded(key.encoded_size());
  key.encode(encoded);
  print_hex(encoded);
  print_hex(key.public_key().encoded());
  Bytes signature(parameters.signature_size());
  if (key.sign(read_hex(), signature)) print_hex(signature);
}

void answer_verify() {
  const auto key = effs::PublicKey::parse(read_hex(), effs::Sizes::kAnyForTesting);
  const Bytes message = read_hex();
  const Bytes signature = read_hex();
  unsigned level = 0;
  std::cin >> level;
  std::puts(key.verify(message, signature, level) ? "01" : "00");
}

}  // namespace

int main() {
  for (std::string request; std::cin >> request;) {
    request == "sign" ? answer_sign() : answer_verify();
  }
}
