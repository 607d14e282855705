#pragma once

#include <optional>

#include "engine/ops/batch_norm.h"
#include "engine/ops/conv.h"
#include "engine/ops/max_pool.h"

namespace paraph {

// Convolution, bias, ReLU, an optional batch norm, and max pool.
//
// The convolution's output is the block's one large tensor. Forward it is read once, by a pool that
// also takes its statistics, and only the winners are normalised (see max_pool/max_pool.h).
// Backward one pass goes through pool, norm, ReLU and bias together.
//
// Inputs: x, weight, bias, then any NormWeights.
class ConvBlock final : public Op {
 public:
  ConvBlock(Conv conv, std::optional<BatchNorm> norm, MaxPool pool)
      : conv_(std::move(conv)), norm_(std::move(norm)), pool_(std::move(pool)) {}

  std::string_view name() const override { return "conv_block"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor activation = conv_.convolve(inputs[0], inputs[1], inputs[2], /*relu=*/true);
    KernelCall call = pool_.forward_call(activation);
    const Traced pooled = MaxPool::results_of(call, activation);
    if (!norm_) return {pooled.output, {activation, pooled.saved[0]}};

    const NormWeights weights = BatchNorm::weights_in(inputs, activation);
    call.reads(call->gamma, weights.gamma);
    const Moments used = norm_->moments(call, call->moments, weights);
    return {BatchNorm::normalize(pooled.output, used, weights),
            {activation, pooled.saved[0], pooled.output, used.mean, used.variance}};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensors& saved = traced.saved;
    const Tensor& activation = saved[at_activation];
    const Moments used = norm_ ? Moments{saved[at_mean], saved[at_variance]} : Moments{};
    // Only winners have a gradient, so the norm's sums can be taken over the pooled tensor.
    const Tensors sums = norm_ ? norm_->weight_gradients(saved[at_pooled], dy, used) : Tensors{};

    KernelCall call = pool_.backward_call(activation, saved[at_winners], dy);
    call.reads(call->x, activation);
    if (norm_) BatchNorm::read_gradient_terms(call, call->norm, used, inputs[3], sums);
    const Tensor dconv = call.writes(call->dx, activation.shape(), activation.dtype());

    Tensors parts = conv_.gradients(inputs[0], inputs[1], dconv);
    parts.push_back(call.writes(call->dbias, inputs[2].shape(), inputs[2].dtype()));
    parts.insert(parts.end(), sums.begin(), sums.end());
    return parts;
  }

 private:
  enum Saved { at_activation, at_winners, at_pooled, at_mean, at_variance };

  Conv conv_;
  std::optional<BatchNorm> norm_;
  MaxPool pool_;
};

}  // namespace paraph
