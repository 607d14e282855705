#include "kernels/device/philox.h"

#include <gtest/gtest.h>

namespace paraph {
namespace {

// Random123's known answer for the digits of pi.
TEST(Philox, GivesThePublishedWords) {
  const PhiloxWords words =
      philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822);
  EXPECT_EQ(words.x, 0xd16cfe09);
  EXPECT_EQ(words.y, 0x94fdcceb);
  EXPECT_EQ(words.z, 0x5001e420U);
  EXPECT_EQ(words.w, 0x24126ea1U);
}

}  // namespace
}  // namespace paraph
