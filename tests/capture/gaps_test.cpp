#include "capture/gaps.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "base/limits/capture.h"
#include "support/catch.h"

namespace flowsign::tool {

TEST_CASE("gaps are exactly the missing numbers, in any order of arrival") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<uint32_t> numbers(60);
    std::iota(numbers.begin(), numbers.end(), seed % 2 == 0 ? 0 : UINT32_MAX - 59);
    std::set<uint32_t> missing(numbers.begin(), numbers.end());
    std::shuffle(numbers.begin(), numbers.end(), random);
    numbers.resize(1 + random() % numbers.size());

    GapList list;
    uint32_t unbroken = 0;
    for (const uint32_t number : numbers) {
      list.accept(1, number, 0);
      list.accept(2, unbroken++, 0);
      missing.erase(number);
    }
    const auto span = std::ranges::minmax(numbers);
    std::erase_if(missing, [&](uint32_t number) { return number < span.min || number > span.max; });

    std::multiset<uint32_t> listed;
    for (const Gap& gap : list.gaps()) {
      for (uint32_t number = gap.first; number <= gap.last; ++number) listed.insert(number);
    }
    CAPTURE(seed);
    CHECK(std::ranges::equal(listed, missing));
  }
}

TEST_CASE("only the first gaps are listed") {
  GapList list;
  for (uint32_t i = 0; i < 2 * core::limits::kMaxListedGaps; ++i) list.accept(1, 2 * i, i);
  CHECK(list.gaps().size() == core::limits::kMaxListedGaps);
  CHECK(list.gaps().front().first == 1);
}

}  // namespace flowsign::tool
