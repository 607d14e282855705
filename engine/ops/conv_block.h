#pragma once

#include <optional>

#include "engine/ops/conv.h"
#include "engine/ops/dropout.h"
#include "engine/ops/lrn.h"
#include "engine/ops/max_pool.h"

namespace paraph {

// The gradients of a block's first three inputs: x, weight and bias. `call` is the pool's backward
// pass, which goes on through the ReLU and writes `dconv`.
template <class Kernel>
Tensors gradients_through_relu(KernelCall<Kernel>& call, const Tensor& dconv, const Conv& conv,
                               const Tensors& inputs) {
  Tensors parts = conv.gradients(inputs[0], inputs[1], dconv);
  parts.push_back(call.writes(call->dbias, inputs[2].shape(), inputs[2].dtype()));
  return parts;
}

// Convolution, bias, ReLU, an optional LRN, max pool and an optional dropout.
//
// The convolution's output is the block's one large tensor. One kernel takes it through all the
// rest, and one brings the gradient back to it and sums the bias's on the way. Only an LRN needs it
// again for that: otherwise the winners say where the ReLU was shut.
//
// Inputs: x, weight, bias, then any dropout's counter. Saves the large tensor and the winners.
class ConvBlock final : public Op {
 public:
  ConvBlock(Conv conv, std::optional<Lrn> lrn, MaxPool pool, std::optional<RandomDrop> dropout)
      : conv_(std::move(conv)),
        lrn_(std::move(lrn)),
        pool_(std::move(pool)),
        dropout_(std::move(dropout)) {}

  std::string_view name() const override { return "conv_block"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor activation = conv_.convolve(inputs[0], inputs[1], inputs[2], /*relu=*/true);
    const auto finish = [&](auto call) -> Traced {
      if (dropout_) dropout_->read_mask(call, call->dropout, inputs.back());
      const Traced pooled = MaxPool::results_of(call, activation);
      return {pooled.output, {activation, pooled.saved[0]}};
    };
    if (lrn_) return finish(lrn_->forward_call(activation, pool_.shape_of(activation)));
    const KernelCall call = pool_.forward_call(activation);
    call->follows_relu = true;
    return finish(call);
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensor& activation = traced.saved[0];
    const Tensor& winners = traced.saved[1];
    const auto finish = [&](auto call) {
      if (dropout_) call->kept_scale = dropout_->kept_scale();
      call.reads(call->winners, winners);
      const Tensor dconv = call.writes(call->dx, activation.shape(), activation.dtype());
      return gradients_through_relu(call, dconv, conv_, inputs);
    };
    if (!lrn_) return finish(pool_.backward_call(activation, dy));
    KernelCall call = lrn_->backward_call(activation, pool_.shape_of(activation), dy);
    call.reads(call->x, activation);
    return finish(call);
  }

 private:
  Conv conv_;
  std::optional<Lrn> lrn_;
  MaxPool pool_;
  std::optional<RandomDrop> dropout_;
};

}  // namespace paraph
