#include "kernels/dropout/case_operands.h"
#include "kernels/lrn/lrn.h"
#include "kernels/max_pool/case_shapes.h"

namespace paraph {
namespace {

// With the usual alpha, a mistake among the neighbours would be too small to see.
constexpr LrnSettings strong{.alpha = 8};

// A pool comes with the ReLU before it, as in a network.
void add_lrn_cases(const std::string& label, PoolShape given, double rate,
                   LrnSettings settings = strong) {
  const CaseLabel name{label + (rate > 0 ? " dropout" : ""), given.images == 0};
  const bool pools = given.window != no_pooling;
  const Range range = pools ? rectified_range : Range{};
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    LrnForward op{operands.dtype(),
                  shape,
                  settings,
                  operands.input(shape.in_count(), range),
                  mask_input(operands, rate),
                  operands.output("y", shape.out_count())};
    // Among millions of windows some are too close to call in f32, so a network's winners are
    // written but not compared.
    if (name.is_network_shape) {
      op.winners = as<uint8_t>(operands.workspace(shape.out_count()));
    } else if (pools) {
      op.winners = operands.byte_output("winners", shape.out_count());
    }
    return op;
  });
  add_case(name, [=](Operands& operands) {
    const PoolShape shape = sized(given, operands);
    return LrnBackward{
        .dtype = operands.dtype(),
        .shape = shape,
        .settings = settings,
        .dy = operands.input(shape.out_count()),
        .kept_scale = 1 / (1 - rate),
        .winners =
            pools ? operands.byte_input(shape.out_count(), shape.window.taps() + 1) : nullptr,
        .x = operands.input(shape.in_count(), range),
        .dx = operands.output("dx", shape.in_count()),
        .dbias = pools ? operands.wide_output("dbias", shape.channels) : nullptr};
  });
}

void add_inference_case(PoolShape shape) {
  add_case({label_of(shape) + " in inference"}, [=](Operands& operands) {
    return LrnForward{operands.dtype(),
                      shape,
                      strong,
                      operands.input(shape.in_count()),
                      {},
                      operands.output("y", shape.out_count())};
  });
}

const CaseRegistration registration([] {
  add_lrn_cases("signet lrn1", {0, 37, 53, 96, overlapping_window}, 0);
  add_lrn_cases("signet lrn2", {0, 18, 26, 256, overlapping_window}, 0.3);
  for (const PoolShape shape : std::initializer_list<PoolShape>{{37, 1, 1, 24, no_pooling},
                                                                {3, 2, 2, 1, no_pooling},
                                                                {1, 3, 3, 8, overlapping_window},
                                                                {2, 6, 9, 96, overlapping_window},
                                                                {2, 7, 6, 19, overlapping_window},
                                                                {5, 1, 47, 16, {1, 2, 1, 2}},
                                                                {1, 9, 7, 40, {2, 3, 3, 1}}}) {
    add_lrn_cases(label_of(shape), shape, 0);
    if (shape.window == no_pooling) continue;
    add_lrn_cases(label_of(shape), shape, 0.3);
    add_inference_case(shape);
  }
  add_lrn_cases("size 3, beta 0.5", {2, 5, 5, 8, overlapping_window}, 0, {3, 1, 8, 0.5});
});

}  // namespace
}  // namespace paraph
