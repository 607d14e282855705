#pragma once

#include <span>

#include "engine/op.h"
#include "kernels/batch_norm/batch_norm.h"

namespace paraph {

// One wide value a channel each.
struct NormWeights {
  Tensor gamma;
  Tensor beta;
  Tensor running_mean;
  Tensor running_variance;
};

// The statistics that a tensor is normalised with.
struct Moments {
  Tensor mean;
  Tensor variance;
};

// Inputs: x, then the NormWeights in order. Saves the mean and the variance.
class BatchNorm final : public Op {
 public:
  explicit BatchNorm(bool training) : training_(training) {}

  std::string_view name() const override { return "batch_norm"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    const NormWeights weights = weights_in(inputs, 1, x);
    KernelCall call(x.device(), BatchNormStatistics{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    const Moments used = moments(call, call->moments, weights);
    KernelCall normalize = normalize_call(x, used, weights);
    return {normalize.writes(normalize->y, x.shape(), x.dtype()), {used.mean, used.variance}};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensor& x = inputs[0];
    const Moments used{traced.saved[0], traced.saved[1]};
    KernelCall summing = sums_call(x, dy, used);
    const Tensors sums = weight_gradients(summing, used);
    KernelCall call(x.device(), BatchNormBackwardData{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    call.reads(call->dy, dy);
    read_gradient_terms(call, call->norm, used, inputs[1], sums);
    return {call.writes(call->dx, x.shape(), x.dtype()), sums[0], sums[1]};
  }

  // The rest are the pieces above, which a fused op arranges differently.

  // Four inputs, from the one at `first`.
  static NormWeights weights_in(const Tensors& inputs, int first, const Tensor& x) {
    const auto four = std::span(inputs).subspan(first, 4);
    for (const Tensor& tensor : four) per_channel(tensor, x, "a batch norm's weight");
    return {four[0], four[1], four[2], four[3]};
  }

  // In training `call` takes the batch's statistics. In inference they are the running ones.
  Moments moments(KernelCallBase& call, BatchMoments& fields, const NormWeights& weights) const {
    if (!training_) return {weights.running_mean, weights.running_variance};
    call.updates(fields.running_mean, weights.running_mean);
    call.updates(fields.running_variance, weights.running_variance);
    const Tensor& like = weights.gamma;
    return {call.writes(fields.mean, like.shape(), like.dtype()),
            call.writes(fields.variance, like.shape(), like.dtype())};
  }

  bool training() const { return training_; }

  // Has `call` normalise what it stores, with the running statistics.
  static void fold_into(KernelCallBase& call, Normalization& fields, const NormWeights& weights) {
    call.reads(fields.mean, weights.running_mean);
    call.reads(fields.variance, weights.running_variance);
    call.reads(fields.gamma, weights.gamma);
    call.reads(fields.beta, weights.beta);
  }

  static KernelCall<BatchNormForward> normalize_call(const Tensor& x, const Moments& used,
                                                     const NormWeights& weights) {
    KernelCall call(x.device(), BatchNormForward{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    call.reads(call->mean, used.mean);
    call.reads(call->variance, used.variance);
    call.reads(call->gamma, weights.gamma);
    call.reads(call->beta, weights.beta);
    return call;
  }

  KernelCall<BatchNormBackwardWeights> sums_call(const Tensor& x, const Tensor& dy,
                                                 const Moments& used) const {
    expect(training_, "batch norm has a gradient only in training");
    KernelCall call(x.device(), BatchNormBackwardWeights{x.dtype(), columns_of(x)});
    call.reads(call->x, x);
    call.reads(call->dy, dy);
    call.reads(call->mean, used.mean);
    call.reads(call->variance, used.variance);
    return call;
  }

  // Of gamma and of beta.
  static Tensors weight_gradients(KernelCall<BatchNormBackwardWeights>& call, const Moments& used) {
    return {call.writes(call->dgamma, used.mean.shape(), used.mean.dtype()),
            call.writes(call->dbeta, used.mean.shape(), used.mean.dtype())};
  }

  static void read_gradient_terms(KernelCallBase& call, NormGradient& fields, const Moments& used,
                                  const Tensor& gamma, const Tensors& weight_gradients) {
    call.reads(fields.mean, used.mean);
    call.reads(fields.variance, used.variance);
    call.reads(fields.gamma, gamma);
    call.reads(fields.dgamma, weight_gradients[0]);
    call.reads(fields.dbeta, weight_gradients[1]);
  }

 private:
  bool training_;
};

// In training, each run also moves the running statistics towards the batch's.
inline Tensor batch_norm(const Tensor& x, const NormWeights& weights, bool training) {
  return call_op(std::make_shared<BatchNorm>(training),
                 {x, weights.gamma, weights.beta, weights.running_mean, weights.running_variance});
}

}  // namespace paraph
