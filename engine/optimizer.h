#pragma once

#include "engine/host_tensor.h"
#include "engine/tensor.h"
#include "kernels/optimizer/optimizer.h"

namespace paraph {

// SGD, RMSprop, Adam or AdamW, as PyTorch defines them.
class Optimizer {
 public:
  Optimizer(Tensors parameters, const OptimizerSettings& settings);

  const Tensors& parameters() const { return parameters_; }

  // The kernels of one update. Put the result among a Plan's outputs.
  Tensor update(const Tensors& gradients) const;

  // Call before each run of that plan. `step` counts from zero.
  void set_step(int64_t step, double learning_rate) const;

  // Whether a gradient has been infinite or NaN. That update and every later one were skipped.
  // This waits for the device, so ask now and then, not every step.
  bool has_diverged() const;

  size_t state_bytes() const;

  // The moments, for resuming.
  NamedTensors save() const;
  void load(const NamedTensors& tensors) const;

 private:
  std::map<std::string, Tensor> named_moments() const;

  Tensors parameters_;
  OptimizerSettings settings_;
  Tensors first_moments_;  // absent where the rule keeps none
  Tensors second_moments_;
  Tensor rates_;
  Tensor not_finite_;
};

}  // namespace paraph
