#include "common/text.h"

#include "common/failure.h"
#include "common/times.h"
#include "support/catch.h"

namespace flowsign::tool {

TEST_CASE("text stays one plain line") {
  CHECK(printable("a\nb\x1b[2J\x7f") == "a\\x0ab\\x1b[2J\\x7f");
  CHECK(printable("Zürich 東京 🎥") == "Zürich 東京 🎥");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == "\\xe2\\x80\\xae");
  CHECK(printable(printable("\xff\n")) == printable("\xff\n"));
  CHECK(quote("\\x0a") != quote("\n"));
  CHECK(quote(std::string("a\0b", 3)) == "'a\\x00b'");
}

TEST_CASE("bad UTF-8 is replaced byte by byte") {
  CHECK(valid_utf8("é\n") == "é\n");
  CHECK(valid_utf8("\xc0\xaf") == "\uFFFD\uFFFD");
  CHECK(valid_utf8("\xed\xa0\x80") == "\uFFFD\uFFFD\uFFFD");
  CHECK(valid_utf8("\xf4\x90\x80\x80") == "\uFFFD\uFFFD\uFFFD\uFFFD");
  CHECK(valid_utf8("x\xe2\x82") == "x\uFFFD\uFFFD");
}

TEST_CASE("durations parse and print") {
  CHECK(parse_duration("250us") == 250'000);
  CHECK(parse_duration("1.5s") == 1'500'000'000);
  CHECK(parse_duration("5m") == 5 * kMinute);
  for (const char* text : {"0", "off", "7ns", "250us", "5ms", "1.5s", "10min", "2h", "30d", "1y"}) {
    CHECK(format_duration(parse_duration(text)) == text);
  }
  for (const char* text : {"", "5", "ms", "-1s", "+1s", "nans", "infs", "1e3s", "5 ms", "5MS",
                           "101y", "99999999999999999999999s"}) {
    INFO(text);
    CHECK_THROWS_AS(parse_duration(text), Failure);
  }
}

TEST_CASE("times parse and print") {
  CHECK(parse_time("1970-01-02") == kDay);
  CHECK(parse_time("2030-01-31T15:30:00+01:00") == parse_time("2030-01-31T14:30:00Z"));
  for (const char* text : {"2028-02-29T23:59:59Z", "2030-01-31T14:30:00.004Z"}) {
    CHECK(format_time(parse_time(text)) == text);
  }
  for (const char* text : {"", "yesterday", "2030-02-30", "2030-01-31T14:30:00", "9999-01-01",
                           "2030-01-31T14:30:00.5", "2030-01-31.5"}) {
    INFO(text);
    CHECK_THROWS_AS(parse_time(text), Failure);
  }
}

}  // namespace flowsign::tool
