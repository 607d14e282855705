#include <fmt/core.h>

#include "kernels/check/given_shapes.h"
#include "kernels/check/kernel_case.h"
#include "kernels/conv/conv.h"

namespace paraph {
namespace {

// `images` of zero takes the batch size from the caller, and marks a network's shape.
ConvShape sized(ConvShape shape, const Operands& operands) {
  if (shape.images == 0) shape.images = operands.images();
  return shape;
}

void add_forward_case(const CaseLabel& name, ConvShape given, bool bias, bool relu) {
  add_case(name, [=](Operands& operands) {
    const ConvShape shape = sized(given, operands);
    return ConvForward{.dtype = operands.dtype(),
                       .shape = shape,
                       .relu = relu,
                       .x = operands.input(shape.in_count()),
                       .weight = operands.input(shape.weight_count()),
                       .bias = bias ? operands.wide_input(shape.filters) : nullptr,
                       .y = operands.output("y", shape.out_count())};
  });
}

void add_data_case(const CaseLabel& name, ConvShape given, bool through_relu) {
  add_case(name, [=](Operands& operands) {
    const ConvShape shape = sized(given, operands);
    return ConvBackwardData{
        .dtype = operands.dtype(),
        .shape = shape,
        .dy = operands.input(shape.out_count()),
        .weight = operands.input(shape.weight_count()),
        .x = through_relu ? operands.input(shape.in_count(), rectified_range) : nullptr,
        .dx = operands.output("dx", shape.in_count()),
        .dbias = through_relu ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

void add_conv_cases(const std::string& label, ConvShape given, bool fused) {
  const CaseLabel name{label, given.images == 0};
  add_forward_case(name, given, fused, fused);
  add_case(name, [=](Operands& operands) {
    const ConvShape shape = sized(given, operands);
    return ConvBackwardWeights{.dtype = operands.dtype(),
                               .shape = shape,
                               .x = operands.input(shape.in_count()),
                               .dy = operands.input(shape.out_count()),
                               .dweight = operands.wide_output("dweight", shape.weight_count())};
  });
  // No network takes the gradient of its input image.
  if (name.is_network_shape && given.channels == 1) return;
  add_data_case(name, given, false);
}

void add_odd_shape(const ConvShape& shape, bool fused) {
  const ConvWindow& window = shape.window;
  const std::string label =
      fmt::format("{}x{}x{}x{} to {}, window {}x{} stride {}x{} pad {}x{}", shape.images,
                  shape.height, shape.width, shape.channels, shape.filters, window.height,
                  window.width, window.stride_y, window.stride_x, window.pad_y, window.pad_x);
  add_conv_cases(label, shape, fused);
  add_data_case({label + ", through a ReLU"}, shape, true);
}

const CaseRegistration registration([] {
  add_conv_cases("twin-cnn conv1", {0, 155, 220, 1, 32, square_window(3, 2)}, true);
  add_conv_cases("twin-cnn conv2", {0, 38, 54, 32, 64, square_window(3, 1, 2)}, true);
  add_conv_cases("twin-cnn conv3", {0, 19, 27, 64, 128, square_window(3, 1, 1)}, true);
  add_conv_cases("twin-cnn conv4", {0, 19, 27, 128, 256, square_window(3, 1, 1)}, true);
  add_data_case({"twin-cnn conv4, through a ReLU", true},
                {0, 19, 27, 128, 256, square_window(3, 1, 1)}, true);

  add_odd_shape({1, 1, 1, 8, 8, square_window(1)}, false);
  add_odd_shape({1, 37, 41, 1, 96, square_window(11, 4)}, true);
  add_odd_shape({3, 13, 17, 1, 32, square_window(3, 1, 1)}, false);
  add_odd_shape({2, 45, 38, 1, 40, {5, 4, 1, 2, 3, 1}}, true);
  add_odd_shape({2, 2, 811, 1, 8, {1, 3, 1, 1, 0, 1}}, false);
  add_odd_shape({2, 7, 9, 96, 40, square_window(5, 1, 2)}, true);
  add_odd_shape({3, 9, 7, 64, 64, square_window(3)}, false);
  add_odd_shape({1, 11, 13, 64, 192, square_window(3, 2, 1)}, true);
  // Winograd's edges: padding wider than the window, ragged panels and strips, several blocks.
  add_odd_shape({1, 1, 2, 32, 32, square_window(3, 1, 1)}, true);
  add_odd_shape({3, 5, 6, 80, 112, {3, 3, 1, 1, 3, 0}}, true);
  add_odd_shape({3, 9, 19, 32, 160, {3, 3, 1, 1, 2, 1}}, true);
  add_odd_shape({3, 21, 30, 16, 48, {3, 3, 1, 1, 1, 2}}, false);
  add_odd_shape({3, 7, 10, 32, 96, {5, 5, 1, 1, 2, 1}}, true);
  add_odd_shape({1, 6, 5, 384, 32, square_window(3, 1, 1)}, false);
  add_odd_shape({5, 1, 47, 16, 16, {1, 3, 1, 1, 0, 1}}, true);
  // Several tiles a block and several steps a split on the emulator's four multiprocessors: rings
  // that wrap, weights that stay in shared memory and weights that do not.
  add_odd_shape({5, 17, 19, 32, 24, square_window(3, 1, 1)}, true);
  add_odd_shape({9, 9, 8, 136, 136, {2, 2, 1, 1, 1, 0}}, true);
  add_odd_shape({2, 19, 21, 56, 256, {1, 3, 1, 1, 0, 0}}, false);
  add_odd_shape({3, 26, 27, 64, 32, square_window(1)}, true);
  // Windows that lie wholly in the padding, a line wider than a tile, and one wider than a patch.
  add_odd_shape({7, 5, 6, 64, 72, square_window(2, 1, 3)}, true);
  add_odd_shape({1, 3, 400, 64, 8, square_window(3, 1, 1)}, false);
  add_odd_shape({1, 3, 1500, 8, 8, square_window(3)}, false);
  add_forward_case({"1x1 to 8, bias alone"}, {2, 9, 11, 32, 8, square_window(1)}, true, false);
  add_forward_case({"3x3 to 32, bias alone"}, {2, 5, 6, 64, 32, square_window(3, 1, 1)}, true,
                   false);

  Random random(1);
  const auto pick = [&](const std::vector<int>& values) {
    return values[random.below(static_cast<int>(values.size()))];
  };
  for (int draw = 0; draw < 16; ++draw) {
    const ConvWindow window{1 + random.below(4), 1 + random.below(4), pick({1, 1, 2, 3}),
                            pick({1, 1, 2, 3}),  random.below(3),     random.below(3)};
    add_odd_shape({1 + random.below(3), 4 + random.below(12), 4 + random.below(12),
                   pick({1, 3, 8, 17, 24, 32, 72}), pick({1, 5, 8, 16, 33, 56, 136}), window},
                  draw % 2 == 0);
  }
});

}  // namespace

void add_given_cases(const std::string& label, const ConvShape& shape) {
  add_conv_cases(label, shape, false);
}

}  // namespace paraph
