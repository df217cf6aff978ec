// RSASSA-PSS with SHA-256.
#pragma once

#include <openssl/types.h>

#include "sig/scheme.h"

namespace flowsign::core {

extern const Scheme kRsa;

// What kRsa reads, from a key of OpenSSL's.
Result<SecretBytes> rsa_material(const EVP_PKEY& key, Half half);

}  // namespace flowsign::core
