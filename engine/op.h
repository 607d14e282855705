#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/kernel_call.h"
#include "engine/tensor.h"
#include "kernels/device/columns.h"

namespace paraph {

// What an op's forward pass leaves behind.
struct Traced {
  Tensor output;
  Tensors saved;  // whatever else the backward pass reads
};

// A differentiable operation. Both passes only describe kernel calls, so a gradient that nobody
// asks for costs nothing.
class Op {
 public:
  virtual ~Op() = default;

  virtual std::string_view name() const = 0;
  virtual Traced forward(const Tensors& inputs) const = 0;
  // The gradient of each input, given that of the output. Trailing inputs may be left out.
  virtual Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const = 0;
};

// One call of an op: a node of the graph that fusion rewrites and autograd walks.
struct Origin {
  std::shared_ptr<const Op> op;
  Tensors inputs;
  Traced traced;
  std::string layer;
};

Tensor call_op(std::shared_ptr<const Op> op, Tensors inputs);

// The tensors that ops made on the way to `outputs`, each after its inputs.
Tensors op_results(const Tensors& outputs);
inline Tensors op_results(const Tensor& output) { return op_results(Tensors{output}); }

// For shape rules. Each throws an InputError that names `what`.
void expect_shape(const Tensor& tensor, const Shape& shape, std::string_view what);
void expect_rank(const Tensor& tensor, size_t rank, std::string_view what);
void expect(bool condition, std::string_view otherwise);

// The last axis as channels, and all the others as rows.
Columns columns_of(const Tensor& tensor);

// Checks that a tensor holds one wide value for each channel of `x`.
const Tensor& per_channel(const Tensor& tensor, const Tensor& x, std::string_view what);

}  // namespace paraph
