#pragma once

#include "engine/op.h"
#include "kernels/contrastive/contrastive.h"
#include "kernels/elementwise/elementwise.h"

namespace paraph {

// Inputs: the embeddings, the Pairs. Saves the gradient, which the forward kernel has at hand.
class Contrastive final : public Op {
 public:
  explicit Contrastive(Margins margins) : margins_(margins) {}

  std::string_view name() const override { return "contrastive"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& embeddings = inputs[0];
    const Tensor& pairs = inputs[1];
    expect_rank(embeddings, 2, "the embeddings");
    expect_rank(pairs, 2, "the pairs");
    const int pair_count = pairs.shape()[0];
    expect_shape(pairs, {pair_count, sizeof(Pair)}, "the pairs");
    const DType dtype = embeddings.dtype();
    KernelCall call(embeddings.device(),
                    ContrastiveLoss{dtype, columns_of(embeddings), pair_count, margins_});
    call.reads(call->embeddings, embeddings);
    call.reads(call->pairs, pairs);
    return {call.writes(call->loss, {1}, wide(dtype)),
            {call.writes(call->gradient, embeddings.shape(), dtype)}};
  }

  Tensors backward(const Tensors& /*inputs*/, const Traced& traced,
                   const Tensor& dy) const override {
    const Tensor& gradient = traced.saved[0];
    KernelCall call(gradient.device(), Scale{gradient.dtype(), gradient.count()});
    call.reads(call->x, gradient);
    call.reads(call->factor, dy);
    return {call.writes(call->y, gradient.shape(), gradient.dtype())};
  }

 private:
  Margins margins_;
};

// `pairs` is Tensor::of_structs<Pair>, and names rows of `embeddings`.
inline Tensor contrastive_loss(const Tensor& embeddings, const Tensor& pairs,
                               Margins margins = {}) {
  return call_op(std::make_shared<Contrastive>(margins), {embeddings, pairs});
}

}  // namespace paraph
