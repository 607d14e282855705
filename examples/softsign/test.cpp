#include "engine/check/gradients_match.h"
#include "examples/softsign/cases.h"
#include "kernels/check/compare.h"
#include "tests/devices.h"

namespace paraph {
namespace {

TEST(Softsign, HasTheRightGradient) { EXPECT_TRUE(gradients_match(softsign, {{"x", {4, 5}}})); }

using SoftsignVariants = DeviceTest;

TEST_P(SoftsignVariants, AgreeWithPlain) {
  // A prime, so that vectors and blocks leave a tail.
  const auto bind = [](Operands& operands) { return softsign_variants(operands, 10'007); };
  for (const DType precision : {DType::bf16, DType::f32}) {
    const auto checks = check_variants({SoftsignForward::name, {}, bind}, device(), precision, 1);
    EXPECT_GE(checks.size(), 2);
    for (const Check& check : checks) {
      EXPECT_TRUE(check.passed()) << check.variant << " is off by " << check.error;
    }
  }
}

PARAPH_ON_EVERY_DEVICE(SoftsignVariants);

}  // namespace
}  // namespace paraph
