#include "engine/autograd.h"

#include <map>

#include "engine/op.h"
#include "engine/ops/add.h"
#include "kernels/elementwise/add_many.h"

namespace paraph {
namespace {

// A gradient that is still to get one more term.
struct Unfinished {
  Tensor* total;
  Tensor term;
};

void finish_in_one_launch(const std::vector<Unfinished>& gradients) {
  if (gradients.empty()) return;
  const LayerScope scope("shared weights");
  const DType dtype = gradients[0].term.dtype();
  KernelCall call(gradients[0].term.device(), AddMany{dtype, std::vector<Add>(gradients.size())});
  for (size_t index = 0; index < gradients.size(); ++index) {
    const auto& [total, term] = gradients[index];
    Add& sum = call->sums[index] = {dtype, term.count()};
    call.reads(sum.left, *total);
    call.reads(sum.right, term);
    *total = call.writes(sum.sum, term.shape(), dtype);
  }
}

}  // namespace

Tensors gradients(const Tensor& output, const Tensors& inputs, Tensor cotangent) {
  if (!cotangent) {
    expect(output.count() == 1, "the gradient of more than one value needs a cotangent");
    cotangent = Tensor::leaf(output.device(), output.shape(), output.dtype());
    cotangent.write(std::vector{1.0});
  }
  expect_shape(cotangent, output.shape(), "the cotangent");

  // Walking from the last op to the first, a tensor's gradient is complete before it is used.
  std::map<const void*, Tensor> gradient_of{{output.identity(), cotangent.in(output.dtype())}};
  // No op waits for the gradient of a weight, so the last term of each can wait for the others.
  std::map<const void*, Tensor> last_term_of;
  const Tensors results = op_results(output);
  for (auto result = results.rbegin(); result != results.rend(); ++result) {
    const Tensor dy = gradient_of[result->identity()];
    if (!dy) continue;
    const Origin& origin = *result->origin();
    const LayerScope scope(origin.layer);
    const Tensors parts = origin.op->backward(origin.inputs, origin.traced, dy);
    for (size_t input = 0; input < parts.size(); ++input) {
      const Tensor& x = origin.inputs[input];
      Tensor& total = gradient_of[x.identity()];
      Tensor term = parts[input];
      if (total && x.origin() == nullptr && term.dtype() == wide(output.dtype())) {
        std::swap(term, last_term_of[x.identity()]);
      }
      if (term) total = total ? add(total, term) : term;
    }
  }

  std::vector<Unfinished> unfinished;
  for (const Tensor& input : inputs) {
    if (const auto last = last_term_of.extract(input.identity())) {
      unfinished.push_back({&gradient_of[input.identity()], last.mapped()});
    }
  }
  finish_in_one_launch(unfinished);

  Tensors asked;
  for (const Tensor& input : inputs) {
    const Tensor& gradient = gradient_of[input.identity()];
    asked.push_back(gradient ? gradient
                             : Tensor::zeros(input.device(), input.shape(), input.dtype()));
  }
  return asked;
}

}  // namespace paraph
