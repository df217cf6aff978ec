// The portable kernel. OpenSSL 3 deprecates the SHA256_* calls in favour of EVP, which allocates
// for each message and takes twice as long over a tree node.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "hash/kernels.h"

namespace flowsign::core {
namespace {

void hash_many(std::span<const HashInput> inputs, Digest* digests) {
  for (const HashInput& input : inputs) {
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, input.head.data(), input.head.size());
    SHA256_Update(&context, input.body.data(), input.body.size());
    SHA256_Final((digests++)->data(), &context);
  }
}

void hash_blocks(std::span<const PaddedBlock> blocks, Digest* digests) {
  for (const PaddedBlock& block : blocks) {
    const size_t bits = size_t{block.bytes[62]} << 8 | block.bytes[63];
    const HashInput input{{block.bytes.data(), bits / 8}, {}};
    hash_many({&input, 1}, digests++);
  }
}

}  // namespace

constinit const HashKernel kOpenSslKernel{"openssl", hash_many, hash_blocks};

}  // namespace flowsign::core
