// The signature schemes that Wong and Lam compare with eFFS and that flowsign does not offer.
// They work, but are for measuring only: their secrets are neither wiped nor safe from timing.
#pragma once

#include "sig/forward/composition.h"

namespace flowsign::comparison {

struct Scheme {
  core::SecretKeyRef key;
  // The bytes that the numbers of each key take, shared parameters included.
  size_t secret_size;
  size_t public_size;
};

// Each makes a fresh key with a 2048-bit modulus, and hashes with SHA-256.
Scheme make_dsa();
Scheme make_elgamal();
Scheme make_rabin();

// DSA keys from seeds, for the forward-secure compositions.
const core::BaseScheme& dsa_base();

}  // namespace flowsign::comparison
