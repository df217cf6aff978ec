#include "hash/sha256.h"

#include <openssl/sha.h>

#include <algorithm>
#include <random>

#include "support/catch.h"

namespace flowsign::core {
namespace {

// Head and body have an exact allocation each, so that a sanitizer sees any read past them.
struct SplitMessage {
  SplitMessage(std::mt19937& random, size_t head_size, size_t body_size) {
    Bytes whole(head_size + body_size);
    std::ranges::generate(whole, [&] { return static_cast<uint8_t>(random()); });
    SHA256(whole.data(), whole.size(), expected.data());
    const auto split = whole.begin() + static_cast<ptrdiff_t>(head_size);
    head.assign(whole.begin(), split);
    body.assign(split, whole.end());
  }

  Bytes head;
  Bytes body;
  Digest expected{};
};

void check_every_kernel(const std::vector<SplitMessage>& messages) {
  std::vector<HashInput> inputs;
  std::vector<Digest> expected;
  for (const SplitMessage& message : messages) {
    inputs.push_back({message.head, message.body});
    expected.push_back(message.expected);
  }
  expected.emplace_back();  // nothing may be written past the last digest
  for (const HashKernel& kernel : hash_kernels()) {
    CAPTURE(kernel.name);
    std::vector<Digest> digests(expected.size());
    kernel.hash_many(inputs, digests.data());
    REQUIRE((digests == expected));
  }
}

TEST_CASE("the last kernel is OpenSSL, and the best gives the digest of FIPS 180-4's example") {
  CHECK(std::string_view(hash_kernels().back().name) == "openssl");
  const Digest digest = sha256(bytes_of("a"), bytes_of("bc"));
  CHECK(Bytes(digest.begin(), digest.begin() + 4) == Bytes{0xba, 0x78, 0x16, 0xbf});
  CHECK(Bytes(digest.end() - 4, digest.end()) == Bytes{0xf2, 0x00, 0x15, 0xad});
}

TEST_CASE("every kernel agrees with OpenSSL at every length and split") {
  std::mt19937 random(1);
  for (size_t size = 0; size <= 330; ++size) {
    CAPTURE(size);
    std::vector<SplitMessage> messages;
    for (size_t head = 0; head <= size; ++head) messages.emplace_back(random, head, size - head);
    check_every_kernel(messages);
  }
}

TEST_CASE("every kernel agrees with OpenSSL on a lone message of any length") {
  std::mt19937 random(2);
  for (size_t size = 0; size <= 1600; ++size) {
    CAPTURE(size);
    check_every_kernel({SplitMessage(random, 23, size)});
  }
  check_every_kernel({SplitMessage(random, 23, 65507)});
}

TEST_CASE("every kernel agrees with OpenSSL on any number of unequal messages") {
  std::mt19937 random(3);
  for (size_t count = 0; count <= 100; ++count) {
    CAPTURE(count);
    std::vector<SplitMessage> messages;
    for (size_t i = 0; i < count; ++i) {
      const size_t head = random() % 150;
      const size_t longest = random() % 4 == 0 ? 3000 : 200;
      messages.emplace_back(random, head, random() % longest);
    }
    check_every_kernel(messages);
  }
}

// Alike enough to share wide lanes, which then finish at different steps.
TEST_CASE("every kernel agrees with OpenSSL on any number of nearly equal messages") {
  std::mt19937 random(5);
  for (size_t count = 0; count <= 100; ++count) {
    CAPTURE(count);
    std::vector<SplitMessage> messages;
    for (size_t i = 0; i < count; ++i) {
      const size_t head = random() % 150;
      messages.emplace_back(random, head, 1000 + random() % 200);
    }
    check_every_kernel(messages);
  }
}

TEST_CASE("every kernel agrees with OpenSSL on any number of padded blocks") {
  std::mt19937 random(4);
  std::vector<PaddedBlock> blocks;
  std::vector<Digest> expected(1);
  for (size_t count = 0; count <= 130; ++count) {
    for (const HashKernel& kernel : hash_kernels()) {
      CAPTURE(kernel.name, count);
      std::vector<Digest> digests(expected.size());
      kernel.hash_blocks(blocks, digests.data());
      REQUIRE((digests == expected));
    }
    const SplitMessage message(random, count % (PaddedBlock::kCapacity + 1), 0);
    std::ranges::copy(message.head, blocks.emplace_back(message.head.size()).bytes.begin());
    expected.insert(expected.end() - 1, message.expected);
  }
}

}  // namespace
}  // namespace flowsign::core
