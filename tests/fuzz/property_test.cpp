#include <gtest/gtest.h>

#include <array>

#include "kernels/device/random.h"
#include "tests/fuzz/parsers.h"

namespace paraph {
namespace {

std::string damaged(std::string bytes, Random& random) {
  static constexpr std::array pieces = {",", ";",  "\t", " ", "\"", "\r",   "\n",        ".",   "-",
                                        "#", "/",  "_",  "0", "9",  "e30",  "e-99",      "nan", "[",
                                        "}", "\\", "x",  "",  "",   "\xff", "4294967296"};
  for (int edit = random.below(3); edit >= 0 && !bytes.empty(); --edit) {
    const int size = static_cast<int>(bytes.size());
    const std::string piece = random.below(4) == 0
                                  ? bytes.substr(random.below(size), 12)
                                  : pieces[random.below(static_cast<int>(pieces.size()))];
    const int at = random.below(size);
    bytes.replace(at, random.below(3), piece);
  }
  return bytes;
}

TEST(Parsers, AcceptOrRefuseDamagedInputAndKeepTheirProperties) {
  constexpr int trials = 1500;
  for (const FuzzedParser& parser : fuzzed_parsers()) {
    SCOPED_TRACE(parser.name);
    for (const std::string& seed : parser.seeds) EXPECT_TRUE(parser.accepts(seed)) << seed;
    Random random(1);
    int accepted = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const std::string bytes = damaged(parser.seeds[trial % parser.seeds.size()], random);
      ASSERT_NO_THROW(accepted += parser.accepts(bytes)) << testing::PrintToString(bytes);
    }
    EXPECT_GT(accepted, trials / 100);
    EXPECT_LT(accepted, trials);
  }
}

}  // namespace
}  // namespace paraph
