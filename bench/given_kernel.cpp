#include "bench/given_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "bench/kernel_timer.h"
#include "kernels/check/given_shapes.h"
#include "kernels/check/kernel_case.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr const char* label = "given";

void require(bool holds, const char* message) {
  if (!holds) throw InputError(message);
}

void require_indexable(std::initializer_list<int> sizes) {
  double count = 1;
  for (const int size : sizes) count *= size;
  require(count <= std::numeric_limits<int32_t>::max(),
          "--input: a tensor has 2^31 values or more");
}

// A pool's shape is that of a convolution with a filter for each channel.
ConvShape windowed_shape(const GivenKernel& given, int filters) {
  const std::vector<int>& input = given.input;
  require(input.size() == 4, "--input: expected IMAGESxHEIGHTxWIDTHxCHANNELS");
  const ConvWindow window{given.window.front(), given.window.back(), given.stride.front(),
                          given.stride.back(),  given.pad.front(),   given.pad.back()};
  const ConvShape shape{input[0], input[1], input[2], input[3], filters, window};
  require(window.height <= shape.height + 2 * window.pad_y &&
              window.width <= shape.width + 2 * window.pad_x,
          "--window: larger than the input");
  require_indexable({shape.images, shape.height, shape.width, shape.channels});
  require_indexable({shape.images, shape.out_height(), shape.out_width(), filters});
  return shape;
}

void add_conv(const GivenKernel& given) {
  require(given.outputs > 0, "--outputs: a convolution needs its number of filters");
  const ConvShape shape = windowed_shape(given, given.outputs);
  require_indexable({shape.filters, shape.window.height, shape.window.width, shape.channels});
  add_given_cases(label, shape);
}

void add_pool(const GivenKernel& given) {
  const auto [images, height, width, channels, filters, window] =
      windowed_shape(given, given.input.back());
  require(window.pad_y == 0 && window.pad_x == 0, "--pad: pools have no padding");
  require(int64_t{window.height} * window.width <= 256, "--window: a pool takes up to 256 values");
  const PoolWindow pooled{window.height, window.width, window.stride_y, window.stride_x};
  add_given_cases(label, PoolShape{images, height, width, channels, pooled});
}

void add_dense(const GivenKernel& given) {
  require(given.input.size() == 2, "--input: expected ROWSxINPUTS");
  require(given.outputs > 0, "--outputs: a dense layer needs its number of outputs");
  const DenseShape shape{given.input[0], given.input[1], given.outputs};
  require_indexable({shape.rows, std::max(shape.inputs, shape.outputs)});
  require_indexable({shape.inputs, shape.outputs});
  add_given_cases(label, shape);
}

bool is_asked_for(const KernelCase& kernel_case, const GivenKernel& given) {
  return kernel_case.label.text == label && kernel_case.kernel.starts_with(given.kernel);
}

}  // namespace

void add_cases_of(const GivenKernel& given) {
  if (given.kernel.starts_with("conv")) add_conv(given);
  if (given.kernel.starts_with("max_pool")) add_pool(given);
  if (given.kernel.starts_with("dense")) add_dense(given);
  const auto asked_for = [&](const KernelCase& each) { return is_asked_for(each, given); };
  require(std::ranges::any_of(kernel_cases(), asked_for),
          "--kernel: expected conv, dense, max_pool or one of their passes, such as conv_forward");
}

void register_given_kernel(const GivenKernel& given, Device& device, DType precision) {
  // Shared by the cases, so that one at a time is in memory.
  const auto operands = std::make_shared<std::unique_ptr<Operands>>();
  for (const KernelCase& kernel_case : kernel_cases()) {
    if (!is_asked_for(kernel_case, given)) continue;
    const auto bind = [operands, &kernel_case, &device, precision] {
      *operands = std::make_unique<Operands>(device, precision, precision, 0);
      return kernel_case.bind(**operands);
    };
    Operands shapes = Operands::without_memory(device, precision, 0);
    register_variants({device, precision, label, bind}, kernel_case.bind(shapes));
  }
}

}  // namespace paraph
