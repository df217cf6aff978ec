// Keys and trust files as text: docs/keys.md. No error quotes its input.
#pragma once

#include "sig/key.h"
#include "sig/trust.h"

namespace flowsign::core {

// One line, without a newline.
std::string encode_public_key(const PublicKey& key);
// A whole file.
SecretBytes encode_secret_key(const SecretKey& key);

Result<PublicKeyRef> parse_public_key(std::string_view text);
Result<SecretKeyRef> parse_secret_key(std::string_view text);
Result<TrustList> parse_trust(std::string_view text);

enum class KeyText { kNone, kPublic, kSecret };
// What the text seems meant to be, whether or not it parses.
KeyText classify_key_text(std::string_view text);

}  // namespace flowsign::core
