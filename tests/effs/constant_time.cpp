// Runs under valgrind, on a build of effs/ that marks every secret as uninitialised. Valgrind then
// fails the run if signing lets a secret decide a branch or an address.
#include <valgrind/memcheck.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "effs/effs.h"

namespace {

// Without this the test would also pass when nothing was marked.
bool factors_are_tracked(const effs::SecretKey& key) {
  std::vector<uint8_t> encoded(key.encoded_size());
  key.encode(encoded);
  uint8_t undefined_bits = 0;
  return VALGRIND_GET_VBITS(&encoded.back(), &undefined_bits, 1) == 1 && undefined_bits == 0xff;
}

bool signs_repeatedly(const effs::SecretKey& key) {
  std::vector<uint8_t> signature(key.public_key().parameters().signature_size());
  for (std::array<uint8_t, 1> message{}; message[0] < 8; ++message[0]) {
    if (!key.sign(message, signature)) return false;
  }
  return true;
}

}  // namespace

int main() {
  // A small k saves exponentiations, which are slow here, and takes the same code.
  const effs::Parameters parameters{.modulus_bits = 2048, .k = 10, .t = 2};
  using enum effs::Arithmetic;
  for (const auto arithmetic : {kPortable, kScalar, kVector}) {
    const auto key = effs::SecretKey::from_seed(
        std::array<uint8_t, effs::kSeedSize>{}, parameters,
        {.table_bits = 4, .sizes = effs::Sizes::kAnyForTesting, .arithmetic = arithmetic});
    if (!factors_are_tracked(key) || !signs_repeatedly(key)) {
      std::fputs("signing failed, or this is not running under valgrind\n", stderr);
      return 1;
    }
  }
}
