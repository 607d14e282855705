#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/check/operands.h"
#include "kernels/conv/conv.h"

namespace paraph {
namespace {

// A plan records its launches without ever having run them. No other test has this shape.
TEST(Cudnn, ChoosesItsEngineWhileBeingRecorded) {
  if (cuda_device_count() == 0) GTEST_SKIP() << "needs a GPU";
  Device& device = cuda_device();
  Operands operands(device, DType::f32, DType::f32, 1);
  const ConvShape shape{3, 10, 14, 24, 40, square_window(3, 1, 1)};
  const std::vector<Launch> launches =
      candidates(ConvForward{.dtype = DType::f32,
                             .shape = shape,
                             .x = operands.input(shape.in_count()),
                             .weight = operands.input(shape.weight_count()),
                             .y = operands.output("y", shape.out_count())},
                 device.info());
  const auto cudnn = std::ranges::find(launches, "cudnn", &Launch::variant);
  if (cudnn == launches.end()) GTEST_SKIP() << "needs cuDNN";
  const Context context{device, operands.workspace(cudnn->workspace_bytes)};
  const Operands::Operand& y = operands.all().at(2);
  const std::vector<std::byte> unwritten = operands.read(y);

  const Device::Work replay = device.record([&] { cudnn->run(context); });
  EXPECT_EQ(operands.read(y), unwritten);
  replay();
  const std::vector<std::byte> replayed = operands.read(y);
  EXPECT_NE(replayed, unwritten);

  operands.reset_results();
  cudnn->run(context);
  EXPECT_EQ(operands.read(y), replayed);
}

}  // namespace
}  // namespace paraph
