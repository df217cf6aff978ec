#pragma once

#include <flowsign/keys.h>

#include <optional>
#include <string>

namespace flowsign::tool {

// One line, such as "key 3f9c0a6d11b2e847 (Ed25519)".
std::string describe_key(const flowsign_secret_key* key);

// Lines about a secret key, public key or trust file, with no secret in them. Nothing for a file
// of another kind; Failure for one that is damaged.
std::optional<std::string> describe_key_file(const std::string& path);

}  // namespace flowsign::tool
