#include <set>

#include "base/random.h"
#include "base/reader.h"
#include "base/secret.h"
#include "base/writer.h"
#include "support/catch.h"

namespace flowsign::core {

TEST_CASE("fields are big-endian, and read back as written") {
  Bytes bytes;
  Writer::appending(bytes).u8(1).u16(0x0203).integer<5>(0x0405060708).short_text("ab");
  REQUIRE(bytes == Bytes{1, 2, 3, 4, 5, 6, 7, 8, 2, 'a', 'b'});

  Reader in(bytes);
  CHECK(in.u64() == 0x0102030405060708);
  CHECK(same_bytes(in.bytes(in.u8()), bytes_of("ab")));
  CHECK(in.finished());
}

TEST_CASE("reading past the end fails the reader for good") {
  const Bytes bytes{1, 2, 3};
  Reader in(bytes);
  CHECK(in.u32() == 0);
  CHECK(in.u8() == 0);
  CHECK(in.bytes(SIZE_MAX).empty());
  CHECK_FALSE(in.ok());
  CHECK_FALSE(in.finished());
}

TEST_CASE("writing past the end throws and writes nothing") {
  std::array<uint8_t, 3> buffer{};
  CHECK_THROWS(Writer(buffer).u32(0xffffffff));
  CHECK(buffer == std::array<uint8_t, 3>{});
  Bytes growing;
  CHECK_THROWS(Writer::appending(growing).short_text(std::string(256, 'x')));
}

TEST_CASE("randomness repeats only for the same seed") {
  CHECK(Random(1).array<2000>() == Random(1).array<2000>());
  CHECK(Random(1).array<16>() != Random(2).array<16>());
  CHECK(Random().array<16>() != Random().array<16>());

  Random random(1);
  std::set<std::array<uint8_t, 8>> seen;
  for (int i = 0; i < 1000; ++i) seen.insert(random.array<8>());
  CHECK(seen.size() == 1000);
}

TEST_CASE("secret bytes start as zeros and move without a copy") {
  SecretBytes secret(40);
  CHECK(same_bytes(secret.view(), Bytes(40)));
  const uint8_t* place = secret.data();
  const SecretBytes moved = std::move(secret);
  CHECK(moved.data() == place);
  CHECK(same_bytes(SecretBytes::copy_of(bytes_of("key")).view(), bytes_of("key")));
}

}  // namespace flowsign::core
