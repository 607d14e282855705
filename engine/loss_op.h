#pragma once

#include "engine/op.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/pair_loss/pair_loss.h"

namespace paraph {

// A loss whose kernel has the gradients at hand, and saves them. Its last input is a list of Pairs.
class LossOp : public Op {
 public:
  Tensors backward(const Tensors& /*inputs*/, const Traced& traced, const Tensor& dy) const final {
    Tensors parts;
    for (const Tensor& gradient : traced.saved) {
      KernelCall call(gradient.device(), Scale{gradient.dtype(), gradient.count()});
      call.reads(call->x, gradient);
      call.reads(call->factor, dy);
      parts.push_back(call.writes(call->y, gradient.shape(), gradient.dtype()));
    }
    return parts;
  }

 protected:
  static int pair_count(const Tensors& inputs) {
    const Tensor& pairs = inputs.back();
    expect_rank(pairs, 2, "the pairs");
    expect_shape(pairs, {pairs.shape()[0], sizeof(Pair)}, "the pairs");
    return pairs.shape()[0];
  }
};

// Inputs: the embeddings, the Pairs.
template <class Loss>
class PairLossOp final : public LossOp {
 public:
  explicit PairLossOp(PairLossSettings settings) : settings_(settings) {}

  std::string_view name() const override { return Loss::name; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& embeddings = inputs[0];
    expect_rank(embeddings, 2, "the embeddings");
    const DType dtype = embeddings.dtype();
    KernelCall call(embeddings.device(),
                    Loss{{dtype, columns_of(embeddings), pair_count(inputs), settings_}});
    call.reads(call->embeddings, embeddings);
    call.reads(call->pairs, inputs[1]);
    return {call.writes(call->loss, {1}, wide(dtype)),
            {call.writes(call->gradient, embeddings.shape(), dtype)}};
  }

 private:
  PairLossSettings settings_;
};

}  // namespace paraph
