#include "kernels/channel_gate/case_shapes.h"
#include "kernels/squeeze_excite/squeeze_excite.h"

namespace paraph {
namespace {

int units_of(const ImageColumns& shape) { return std::min(ceil_div(shape.channels, 4), 32); }

// Small enough to keep the sigmoid off its tails.
const void* weight_input(Operands& operands, const ImageColumns& shape) {
  return operands.wide_input(int64_t{units_of(shape)} * shape.channels, {-0.3, 0.3});
}

ExciteLayer layer_operands(Operands& operands, const std::string& name, int images, int inputs,
                           int outputs) {
  return {.inputs = inputs,
          .outputs = outputs,
          .x = operands.wide_input(int64_t{images} * inputs),
          .dy = operands.wide_input(int64_t{images} * outputs),
          .dweight = operands.wide_output("d" + name, int64_t{outputs} * inputs),
          .dbias = operands.wide_output("d" + name + "_bias", outputs)};
}

void add_squeeze_excite_cases(const ImageColumnCase& columns) {
  const int units = units_of(columns.given);
  add_case(columns.name, [=](Operands& operands) {
    const ImageColumns shape = columns.shape(operands);
    return SqueezeExciteForward{
        .dtype = operands.dtype(),
        .shape = shape,
        .units = units,
        .x = operands.input(shape.count(), rectified_range),
        .reduce = weight_input(operands, shape),
        .reduce_bias = operands.wide_input(units),
        .expand = weight_input(operands, shape),
        .expand_bias = operands.wide_input(shape.channels),
        .mean = operands.wide_output("mean", shape.gate_count()),
        .hidden = operands.wide_output("hidden", int64_t{shape.images} * units),
        .gate = operands.wide_output("gate", shape.gate_count()),
        .y = operands.output("y", shape.count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const ImageColumns shape = columns.shape(operands);
    return SqueezeExciteBackwardData{
        .dtype = operands.dtype(),
        .shape = shape,
        .units = units,
        .dy = operands.input(shape.count()),
        .x = operands.input(shape.count(), rectified_range),
        .reduce = weight_input(operands, shape),
        .expand = weight_input(operands, shape),
        .hidden = operands.wide_input(int64_t{shape.images} * units, rectified_range),
        .gate = operands.wide_input(shape.gate_count(), {0, 1}),
        .dexpanded = operands.wide_output("dexpanded", shape.gate_count()),
        .dreduced = operands.wide_output("dreduced", int64_t{shape.images} * units),
        .dmean = operands.wide_output("dmean", shape.gate_count()),
        .dx = operands.output("dx", shape.count())};
  });
  add_case(columns.name, [=](Operands& operands) {
    const ImageColumns shape = columns.shape(operands);
    return SqueezeExciteBackwardWeights{
        .dtype = operands.dtype(),
        .images = shape.images,
        .reduce = layer_operands(operands, "reduce", shape.images, shape.channels, units),
        .expand = layer_operands(operands, "expand", shape.images, units, shape.channels)};
  });
}

const CaseRegistration registration([] {
  for (const ImageColumnCase& columns : image_column_cases()) add_squeeze_excite_cases(columns);
});

}  // namespace
}  // namespace paraph
