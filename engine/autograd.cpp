#include "engine/autograd.h"

#include <map>

#include "engine/op.h"
#include "engine/ops/add.h"

namespace paraph {

Tensors gradients(const Tensor& output, const Tensors& inputs, Tensor cotangent) {
  if (!cotangent) {
    expect(output.count() == 1, "the gradient of more than one value needs a cotangent");
    cotangent = Tensor::leaf(output.device(), output.shape(), output.dtype());
    cotangent.write(std::vector{1.0});
  }
  expect_shape(cotangent, output.shape(), "the cotangent");

  // Walking from the last op to the first, a tensor's gradient is complete before it is used.
  std::map<const void*, Tensor> gradient_of{{output.identity(), cotangent.in(output.dtype())}};
  const Tensors results = op_results(output);
  for (auto result = results.rbegin(); result != results.rend(); ++result) {
    const Tensor dy = gradient_of[result->identity()];
    if (!dy) continue;
    const Origin& origin = *result->origin();
    const LayerScope scope(origin.layer);
    const Tensors parts = origin.op->backward(origin.inputs, origin.traced, dy);
    for (size_t input = 0; input < parts.size(); ++input) {
      Tensor& total = gradient_of[origin.inputs[input].identity()];
      total = total ? add(total, parts[input]) : parts[input];
    }
  }

  Tensors asked;
  for (const Tensor& input : inputs) {
    const Tensor& gradient = gradient_of[input.identity()];
    asked.push_back(gradient ? gradient
                             : Tensor::zeros(input.device(), input.shape(), input.dtype()));
  }
  return asked;
}

}  // namespace paraph
