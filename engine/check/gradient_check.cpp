#include "engine/check/gradient_check.h"

#include <fmt/core.h>

#include <numeric>

#include "engine/autograd.h"
#include "engine/fusion.h"
#include "engine/layers.h"
#include "engine/op.h"
#include "engine/plan.h"
#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

using Values = std::vector<double>;

double error_between(const Values& actual, const Values& reference) {
  return relative_error(actual.data(), reference.data(), reference.size());
}

// The output, then the gradient of each variable.
std::vector<Values> by_autograd(const Tensor& output, const Tensors& variables,
                                const Tensor& cotangent) {
  Tensors wanted = gradients(output, variables, cotangent);
  wanted.insert(wanted.begin(), output);
  Plan plan(wanted);
  plan.run();
  std::vector<Values> results;
  for (size_t index = 0; index < wanted.size(); ++index)
    results.push_back(plan.read<double>(index));
  return results;
}

// `objective(offset)` is the function along one value, and `centre` its value at zero.
double slope(const std::function<double(double)>& objective, double centre) {
  for (double step = 1e-5;; step /= 8) {
    const double above = objective(step);
    const double below = objective(-step);
    // Slopes that differ on the two sides mean a kink, such as a ReLU's, within the step.
    const bool is_smooth = std::abs(above - 2 * centre + below) < 1e-3 * step;
    if (is_smooth || step < 1e-6) return (above - below) / (2 * step);
  }
}

Values by_differences(const Tensor& output, const Tensor& variable, const Tensor& cotangent) {
  Plan forward({output});
  const Values weights = cotangent.read<double>();
  const Values original = variable.read<double>();
  const auto objective = [&](size_t index, double offset) {
    Values moved = original;
    moved[index] += offset;
    variable.write(moved);
    forward.run();
    const Values values = forward.read<double>(0);
    return std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
  };
  const double centre = objective(0, 0);
  Values slopes;
  for (size_t index = 0; index < original.size(); ++index) {
    slopes.push_back(slope([&](double offset) { return objective(index, offset); }, centre));
  }
  variable.write(original);
  return slopes;
}

}  // namespace

void CaseInputs::fill(const Tensor& leaf, double from, double to) {
  Values values(leaf.count());
  for (double& value : values) value = random_.uniform(from, to);
  leaf.write(values);
}

Tensor CaseInputs::constant(const Shape& shape, double from, double to) {
  Tensor tensor = Tensor::leaf(device_, shape, DType::f64);
  fill(tensor, from, to);
  return tensor;
}

Tensor CaseInputs::with_layers(const std::function<Tensor(Layers&)>& build) {
  Parameters parameters(device_, DType::f64);
  Layers layers(parameters, structs<RandomCounter>({{1, 0}}));
  Tensor output = build(layers);
  parameters.initialize(1);
  for (const Parameter& parameter : parameters.all()) {
    if (!parameter.is_trainable()) continue;
    // A gain of one or a bias of zero would hide a backward pass that forgets it.
    fill(parameter.value, -1, 1);
    names_.push_back(parameter.name);
    variables_.push_back(parameter.value);
  }
  return output;
}

Tensor CaseInputs::variable(const std::string& name, const Shape& shape, double from, double to) {
  names_.push_back(name);
  return variables_.emplace_back(constant(shape, from, to));
}

std::vector<Check> check_gradients(const LayerCase& layer_case, Device& device) {
  CaseInputs inputs(device);
  const Tensor output = layer_case.build(inputs);
  const Tensor cotangent = inputs.constant(output.shape());
  const Tensors& variables = inputs.variables();
  expect(!variables.empty(), "a gradient check needs a variable");

  // What every graph should give: the unfused output, and its slopes.
  std::vector<Values> expected{output.read<double>()};
  for (const Tensor& variable : variables) {
    expected.push_back(by_differences(output, variable, cotangent));
  }
  const auto compare = [&](const Tensor& graph, const std::string& variant) {
    Check check{layer_case.layer, layer_case.shape, variant, DType::f64};
    const std::vector<Values> actual = by_autograd(graph, variables, cotangent);
    for (size_t index = 0; index < actual.size(); ++index) {
      const std::string tensor =
          index == 0 ? "the output" : "the gradient of " + inputs.names()[index - 1];
      expect(actual[index].size() == expected[index].size(),
             fmt::format("{} has {} values, not {}", tensor, actual[index].size(),
                         expected[index].size()));
      check.include(error_between(actual[index], expected[index]), tensor);
    }
    return check;
  };

  std::vector<Check> checks{compare(output, "plain")};
  const Tensor fused = fuse(output);
  if (op_results(fused).size() < op_results(output).size())
    checks.push_back(compare(fused, "fused"));
  return checks;
}

}  // namespace paraph
