#include "engine/ops/upsample.h"

#include <gmock/gmock.h>

#include "kernels/errors.h"
#include "tests/devices.h"

namespace paraph {
namespace {

using Upsampled = DeviceTest;

// The expected values are those of PyTorch's interpolate.
TEST_P(Upsampled, MatchesPyTorch) {
  const Tensor x = Tensor::leaf(device(), {1, 2, 3, 1}, DType::f64);
  x.write(std::vector<double>{0, 4, 1, 8, 2, 6});
  const std::vector<double> bilinear{0, 1.6, 4, 2.2, 1, 4, 3.6, 3, 3.3, 3.5, 8, 5.6, 2, 4.4, 6};
  EXPECT_THAT(upsample(x, 3, 5, Upsampling::bilinear).read<double>(),
              testing::Pointwise(testing::DoubleNear(1e-12), bilinear));
  EXPECT_THAT(upsample(x, 3, 5, Upsampling::nearest).read<double>(),
              testing::ElementsAre(0, 0, 4, 4, 1, 0, 0, 4, 4, 1, 8, 8, 2, 2, 6));
}

TEST_P(Upsampled, RefusesSidesOutOfRange) {
  const Tensor x = Tensor::zeros(device(), {1, 2, 3, 1}, DType::f32);
  EXPECT_THROW(upsample(x, 0, 5, Upsampling::nearest), InputError);
  EXPECT_THROW(upsample(x, 3, UpsampleAxis::longest + 1, Upsampling::bilinear), InputError);
}

PARAPH_ON_EVERY_DEVICE(Upsampled);

}  // namespace
}  // namespace paraph
