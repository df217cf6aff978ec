#include "bench/effs/comparison/chaining.h"

#include <random>

#include "bench/effs/comparison/schemes.h"
#include "support/catch.h"

namespace flowsign::comparison {
namespace {

const core::SecretKeyRef& chain_key() {
  static const core::SecretKeyRef key = make_rabin().key;
  return key;
}

// Payload i is i bytes of value i.
std::vector<core::Bytes> signed_block(const ChainShape& shape) {
  std::vector<core::Bytes> payloads;
  for (size_t i = 0; i < shape.leaves(); ++i) payloads.emplace_back(i, static_cast<uint8_t>(i));
  ChainSigner signer(chain_key(), shape);
  const auto packets = signer.sign(std::vector<core::ByteView>(payloads.begin(), payloads.end()));
  REQUIRE(packets.size() == shape.leaves());
  return {packets.begin(), packets.end()};
}

}  // namespace

TEST_CASE("a path has degree - 1 nodes a level, and a star has all the other leaves") {
  CHECK(ChainShape(64, 2).path_size(5) == 6 * sizeof(ChainNode));
  CHECK(ChainShape(64, 4).path_size(5) == 9 * sizeof(ChainNode));
  CHECK(ChainShape(64, 8).path_size(5) == 14 * sizeof(ChainNode));
  CHECK(ChainShape::star(64).path_size(5) == 63 * sizeof(ChainNode));
  CHECK(ChainShape::star(1).path_size(0) == 0);
}

TEST_CASE("each packet verifies alone, and a block in any order costs one signature check") {
  const size_t leaves = GENERATE(1, 2, 7, 16, 33);
  const size_t degree = GENERATE(2, 4, 8, 64);
  const ChainShape shape(leaves, degree);
  std::vector<core::Bytes> packets = signed_block(shape);
  for (size_t i = 0; i < leaves; ++i) {
    const auto payload = ChainVerifier(chain_key()->public_key(), shape).verify(packets[i]);
    REQUIRE(payload);
    CHECK(core::same_bytes(*payload, core::Bytes(i, static_cast<uint8_t>(i))));
  }

  std::shuffle(packets.begin(), packets.end(), std::mt19937(1));
  ChainVerifier verifier(chain_key()->public_key(), shape);
  for (const core::Bytes& packet : packets) CHECK(verifier.verify(packet));
  CHECK(verifier.signatures_checked() == 1);
  for (const core::Bytes& packet : signed_block(shape)) CHECK(verifier.verify(packet));
  CHECK(verifier.signatures_checked() == 2);
}

TEST_CASE("no byte of a packet can change, whatever is cached") {
  const ChainShape shape(11, GENERATE(2, 4, 8, 11));
  const std::vector<core::Bytes> packets = signed_block(shape);
  ChainVerifier verifier(chain_key()->public_key(), shape);
  for (const size_t next_cached : {10, 2, 3, 0}) {
    size_t accepted = 0;
    for (size_t at = 0; at < packets[3].size(); ++at) {
      core::Bytes altered = packets[3];
      altered[at] ^= 1;
      accepted += verifier.verify(altered).has_value();
      accepted += verifier.verify(core::ByteView(packets[3]).first(at)).has_value();
    }
    CHECK(accepted == 0);
    CHECK(verifier.verify(packets[next_cached]));
  }
}

}  // namespace flowsign::comparison
