// The signer's arithmetic on AVX-512 IFMA. Each function returns null if the processor lacks that,
// or if n has none of the secure sizes.
#pragma once

#include "effs/public_key.h"
#include "effs/ring.h"

namespace effs {

#ifdef __x86_64__

Secret<Ring> make_vector_ring(const Field& p, const Field& q, size_t factor_size);
std::unique_ptr<const Squarer> make_vector_squarer(const PublicKey::State& key);

#else

inline Secret<Ring> make_vector_ring(const Field& /*p*/, const Field& /*q*/, size_t /*size*/) {
  return nullptr;
}

inline std::unique_ptr<const Squarer> make_vector_squarer(const PublicKey::State& /*key*/) {
  return nullptr;
}

#endif

}  // namespace effs
