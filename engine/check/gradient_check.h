// The first link of checking: `plain` in f64 against central differences. The second link, every
// other variant against `plain`, is in kernels/check/.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/tensor.h"
#include "kernels/check/error.h"
#include "kernels/device/random.h"

namespace paraph {

class Layers;

// Makes the seeded f64 tensors that a case is built from.
class CaseInputs {
 public:
  explicit CaseInputs(Device& device) : device_(device) {}

  // The gradient of each of these is checked, be it an input or a parameter.
  Tensor variable(const std::string& name, const Shape& shape, double from = -1, double to = 1);
  Tensor constant(const Shape& shape, double from = -1, double to = 1);
  // Calls `build` with Layers in training, and makes a variable of each weight that they create.
  Tensor with_layers(const std::function<Tensor(Layers&)>& build);

  template <class Value>
  Tensor structs(const std::vector<Value>& values) {
    Tensor tensor = Tensor::of_structs<Value>(device_, static_cast<int>(values.size()));
    tensor.write_structs<Value>(values);
    return tensor;
  }

  const Tensors& variables() const { return variables_; }
  const std::vector<std::string>& names() const { return names_; }

 private:
  void fill(const Tensor& leaf, double from, double to);

  Device& device_;
  Random random_{1};
  Tensors variables_;
  std::vector<std::string> names_;
};

struct LayerCase {
  std::string layer;  // its file in engine/ops/
  std::string shape;
  std::function<Tensor(CaseInputs&)> build;
};

// Compares the gradient of every value of every variable with central differences, under a random
// cotangent. If fusion changes the graph, the fused one is checked too, and against the unfused.
std::vector<Check> check_gradients(const LayerCase& layer_case, Device& device);

const std::vector<LayerCase>& layer_cases();

}  // namespace paraph
