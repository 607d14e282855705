#include "kernels/average_pool/average_pool.h"
#include "kernels/batch_norm/case_operands.h"
#include "kernels/max_pool/case_shapes.h"

namespace paraph {
namespace {

// `fused` adds the batch norm, the ReLU and the bias.
void add_pool_cases(const std::string& label, PoolShape given, bool fused) {
  const CaseLabel name{label + (fused ? " norm relu" : ""), given.images == 0};
  // An offset tests the variance, but would hide a wrong tap, so only every other shape has one.
  const Range range = fused && given.images % 2 == 1 ? offset_range : Range{};
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    return AveragePoolForward{
        .dtype = operands.dtype(),
        .shape = shape,
        .x = operands.input(shape.in_count(), range),
        .y = operands.output("y", shape.out_count()),
        .moments = fused ? moment_outputs(operands, shape.channels) : BatchMoments{}};
  });
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    return AveragePoolBackward{
        .dtype = operands.dtype(),
        .shape = shape,
        .dy = operands.input(shape.out_count()),
        .x = fused ? operands.input(shape.in_count(), rectified_range) : nullptr,
        .norm = fused ? norm_gradient_inputs(operands, shape.channels, shape.in_pixels())
                      : NormGradient{},
        .dx = operands.output("dx", shape.in_count()),
        .dbias = fused ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

void add_inference_case(PoolShape shape) {
  add_case({label_of(shape) + " norm inference"}, [=](Operands& operands) {
    return AveragePoolForward{.dtype = operands.dtype(),
                              .shape = shape,
                              .x = operands.input(shape.in_count()),
                              .y = operands.output("y", shape.out_count()),
                              .norm = normalization_inputs(operands, shape.channels)};
  });
}

const CaseRegistration registration([] {
  constexpr PoolWindow halving{2, 2, 2, 2};
  add_pool_cases("tssn pool2", {0, 125, 125, 64, halving}, true);
  add_pool_cases("stroke-match ink", {0, 98, 258, 1, {10, 10, 8, 8}}, false);
  for (const PoolShape shape : std::initializer_list<PoolShape>{{1, 2, 2, 8, halving},
                                                                {3, 11, 14, 96, halving},
                                                                {2, 24, 27, 32, halving},
                                                                {2, 9, 7, 5, halving},
                                                                {3, 12, 37, 1, {4, 5, 3, 2}},
                                                                {2, 9, 8, 8, {3, 2, 2, 3}}}) {
    for (const bool fused : {false, true}) add_pool_cases(label_of(shape), shape, fused);
    add_inference_case(shape);
  }
});

}  // namespace
}  // namespace paraph
