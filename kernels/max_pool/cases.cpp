#include "kernels/batch_norm/case_operands.h"
#include "kernels/check/given_shapes.h"
#include "kernels/dropout/case_operands.h"
#include "kernels/max_pool/case_shapes.h"

namespace paraph {
namespace {

struct Neighbours {
  bool norm = false;
  bool relu = false;
  bool training = true;
  double dropout = 0;
};

void add_pool_cases(const std::string& label, PoolShape given, Neighbours with) {
  const CaseLabel name{
      fmt::format("{}{}{}{}{}", label, with.norm ? " norm" : "", with.relu ? " relu" : "",
                  with.training ? "" : " inference", with.dropout > 0 ? " dropout" : ""),
      given.images == 0};
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    // A ReLU's zeros tie; without one, the values test the sign and then the variance.
    const Range range = with.relu ? rectified_range : with.norm ? offset_range : Range{};
    return MaxPoolForward{
        .dtype = operands.dtype(),
        .shape = shape,
        .follows_relu = with.relu && !with.norm,
        .x = operands.input(shape.in_count(), range),
        .gamma = with.norm ? operands.wide_input(shape.channels) : nullptr,
        .dropout = mask_input(operands, with.dropout),
        .y = operands.output("y", shape.out_count()),
        .winners = with.training ? operands.byte_output("winners", shape.out_count()) : nullptr,
        .moments =
            with.norm && with.training ? moment_outputs(operands, shape.channels) : BatchMoments{},
        .norm = with.norm && !with.training ? normalization_inputs(operands, shape.channels)
                                            : Normalization{}};
  });
  if (!with.training) return;
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    return MaxPoolBackward{
        .dtype = operands.dtype(),
        .shape = shape,
        .dy = operands.input(shape.out_count()),
        .kept_scale = 1 / (1 - with.dropout),
        .winners = operands.byte_input(shape.out_count(), shape.window.taps() + 1),
        .x = with.norm ? operands.input(shape.in_count(), rectified_range) : nullptr,
        .norm = with.norm ? norm_gradient_inputs(operands, shape.channels, shape.in_pixels())
                          : NormGradient{},
        .dx = operands.output("dx", shape.in_count()),
        .dbias = with.relu ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

const CaseRegistration registration([] {
  add_pool_cases("twin-cnn pool1", {0, 77, 109, 32, overlapping_window},
                 {.norm = true, .relu = true});
  add_pool_cases("twin-cnn pool2", {0, 40, 56, 64, overlapping_window},
                 {.norm = true, .relu = true});
  add_pool_cases("twin-cnn pool4", {0, 19, 27, 256, overlapping_window},
                 {.relu = true, .dropout = 0.3});
  add_pool_cases("idn pool3", {0, 28, 55, 96, {2, 2, 2, 2}}, {.relu = true});

  for (const PoolShape shape : std::initializer_list<PoolShape>{{1, 3, 3, 8, overlapping_window},
                                                                {3, 12, 15, 96, overlapping_window},
                                                                {2, 9, 8, 5, overlapping_window},
                                                                {1, 11, 10, 32, {2, 2, 2, 2}},
                                                                {5, 1, 47, 16, {1, 2, 1, 2}},
                                                                {2, 15, 17, 24, {7, 7, 3, 3}},
                                                                {1, 9, 10, 40, {2, 3, 3, 1}}}) {
    for (const Neighbours with : std::initializer_list<Neighbours>{{},
                                                                   {true, false},
                                                                   {false, true},
                                                                   {true, true},
                                                                   {true, true, false},
                                                                   {false, true, true, 0.3}}) {
      add_pool_cases(label_of(shape), shape, with);
    }
  }
});

}  // namespace

void add_given_cases(const std::string& label, const PoolShape& shape) {
  add_pool_cases(label, shape, {});
}

}  // namespace paraph
