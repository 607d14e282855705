#include "kernels/device/divisor.h"

#include <gtest/gtest.h>

#include <climits>

namespace paraph {
namespace {

// A multiplier that is off shows first beside the largest multiple.
TEST(Divisor, MatchesDivisionUpToTheLargestInt) {
  for (const int value : {1, 2, 3, 7, 27, 64, 513, 65535, 65537, 1 << 30, (1 << 30) + 1, INT_MAX}) {
    const int multiple = INT_MAX / value * value;
    for (const int dividend : {0, 1, value - 1, value, multiple - 1, multiple, INT_MAX}) {
      const Divisor::Result result = Divisor(value).divide(dividend);
      EXPECT_EQ(result.quotient, dividend / value) << dividend << " / " << value;
      EXPECT_EQ(result.remainder, dividend % value) << dividend << " % " << value;
    }
  }
}

}  // namespace
}  // namespace paraph
