#include <paraph/engine/check/gradients_match.h>

#include "engine/tensor.h"
#include "examples/softsign/softsign.h"

static_assert(is_own_tensor_header);

TEST(Softsign, Gradient) {
  EXPECT_TRUE(paraph::gradients_match(paraph::softsign, {{"x", {4, 5}}}));
}
