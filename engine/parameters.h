#pragma once

#include <string>
#include <vector>

#include "engine/host_tensor.h"
#include "engine/tensor.h"

namespace paraph {

struct Parameter {
  // Kernels and matrices start from Glorot's uniform draw, the others from a constant.
  enum class Kind { kernel, matrix, offset, gain, running_mean, running_variance };

  std::string name;  // PyTorch's, such as "conv1.weight"
  Kind kind;
  Tensor value;

  bool is_trainable() const { return kind != Kind::running_mean && kind != Kind::running_variance; }
};

// A network's weights by name. They come into being when a layer first asks for them, so every
// graph that is built on one Parameters shares them: that is all that makes a network Siamese.
class Parameters {
 public:
  // For inference alone, large weights exist only in `precision`, with no f32 original.
  enum class Use { training, inference };

  Parameters(Device& device, DType precision, Use use = Use::training)
      : device_(device), precision_(precision), use_(use) {}

  Device& device() const { return device_; }
  DType precision() const { return precision_; }

  // A new parameter has no value until `initialize`, `load` or `copy_from`.
  Tensor get(const std::string& name, Parameter::Kind kind, const Shape& shape);

  const std::vector<Parameter>& all() const { return parameters_; }
  Tensors trainable() const;
  int64_t trainable_count() const;

  void initialize(uint64_t seed) const;
  void copy_from(const Parameters& other);

  // Under PyTorch's names and layouts, each name after `prefix`.
  NamedTensors save(const std::string& prefix = "") const;
  void load(const NamedTensors& tensors, const std::string& prefix = "") const;

 private:
  Device& device_;
  DType precision_;
  Use use_;
  std::vector<Parameter> parameters_;
};

}  // namespace paraph
