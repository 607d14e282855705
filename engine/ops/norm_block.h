#pragma once

#include "engine/ops/average_pool.h"
#include "engine/ops/batch_norm.h"
#include "engine/ops/conv_block.h"
#include "engine/ops/stem.h"

namespace paraph {

// Convolution, bias, ReLU, batch norm, a MaxPool or an AveragePool, and an optional dropout.
//
// The convolution's output is the block's one large tensor. Forward it is read once, by a pool that
// also takes its statistics, and only the pooled values are normalised (each pool's kernel header
// says why that is the same). Backward one pass goes through pool, norm, ReLU and bias together.
// The dropout rides on the norm's passes over the pooled tensor. In inference the statistics are
// known beforehand, so the pool normalises what it stores and the norm has no pass at all.
//
// Where a Stem fits, its kernels give the same results. Those that it replaces are still described,
// but run only if someone asks for the gradient of the image.
//
// A max pool's winners add to what a step must keep, so such a block keeps less of the rest: the
// backward pass makes its output again from the pooled values, and a stem's batch from the samples.
//
// Inputs: x, weight, bias, the NormWeights, then any dropout's counter.
template <class Pool>
class NormBlock final : public Op {
 public:
  NormBlock(Conv conv, BatchNorm norm, Pool pool, std::optional<RandomDrop> dropout)
      : conv_(std::move(conv)),
        norm_(std::move(norm)),
        pool_(std::move(pool)),
        dropout_(std::move(dropout)) {}

  std::string_view name() const override { return "norm_block"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor activation = conv_.convolve(inputs[0], inputs[1], inputs[2], /*relu=*/true);
    const NormWeights weights = BatchNorm::weights_in(inputs, at_gamma, activation);
    KernelCall call = pool_.forward_call(activation);
    if constexpr (takes_maximum) call.reads(call->gamma, weights.gamma);
    Traced pooled = Pool::results_of(call, activation);
    const bool is_folded = !norm_.training() && !dropout_;
    Moments used;
    if (const auto fitting = stem_of(inputs)) {
      KernelCall stem = fitting->template call<StemForward>();
      if constexpr (takes_maximum) {
        stem.reads(stem->gamma, weights.gamma);
        pooled.saved[0] = stem.writes_if_read(stem->winners, pooled.output.shape(), DType::bytes);
      }
      pooled.output = stem.writes(stem->y, pooled.output.shape(), activation.dtype());
      used = norm_.moments(stem, stem->moments, weights);
      if (is_folded) BatchNorm::fold_into(stem, stem->norm, weights);
    } else {
      used = norm_.moments(call, call->moments, weights);
      if (is_folded) BatchNorm::fold_into(call, call->norm, weights);
    }
    Tensors saved{activation, pooled.output, used.mean, used.variance};
    saved.insert(saved.end(), pooled.saved.begin(), pooled.saved.end());
    if (is_folded) return {pooled.output, saved};
    KernelCall normalize = BatchNorm::normalize_call(pooled.output, used, weights);
    if (dropout_) dropout_->read_mask(normalize, normalize->dropout, inputs.back());
    return {normalize.writes(normalize->y, pooled.output.shape(), activation.dtype()), saved};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensors& saved = traced.saved;
    const Moments used{saved[at_mean], saved[at_variance]};
    // The gradient reaches the large tensor as the pool spreads it, so the norm's sums can be taken
    // over the pooled one.
    KernelCall summing = norm_.sums_call(saved[at_pooled], dy, used);
    if (dropout_) dropout_->read_mask(summing, summing->dropout, inputs.back());
    const Tensor kept_dy = dropout_ ? summing.writes_over(summing->kept_dy, dy) : dy;
    const Tensors sums = BatchNorm::weight_gradients(summing, used);

    KernelCall call = pool_.backward_call(saved[at_activation], kept_dy);
    if constexpr (takes_maximum) call.reads(call->winners, saved[at_winners]);
    BatchNorm::read_gradient_terms(call, call->norm, used, inputs[at_gamma], sums);
    call.reads(call->x, saved[at_activation]);
    const Tensor dconv = call.writes_over(call->dx, saved[at_activation]);
    Tensors parts = gradients_through_relu(call, dconv, conv_, inputs);
    if (const auto fitting = stem_of(inputs)) {
      KernelCall stem = fitting->template call<StemBackward>(/*remakes_batch=*/takes_maximum);
      if constexpr (takes_maximum) stem.reads(stem->winners, saved[at_winners]);
      stem.reads(stem->dy, kept_dy);
      BatchNorm::read_gradient_terms(stem, stem->norm, used, inputs[at_gamma], sums);
      parts[1] = stem.writes(stem->dweight, parts[1].shape(), parts[1].dtype());
      parts[2] = stem.writes(stem->dbias, parts[2].shape(), parts[2].dtype());
    }
    parts.insert(parts.end(), sums.begin(), sums.end());
    return parts;
  }

 private:
  static constexpr bool takes_maximum = std::is_same_v<Pool, MaxPool>;
  static constexpr int at_gamma = 3;
  enum Saved { at_activation, at_pooled, at_mean, at_variance, at_winners };

  std::optional<Stem> stem_of(const Tensors& inputs) const {
    return Stem::of(conv_.window(), takes_maximum ? StemPool::max : StemPool::average,
                    pool_.window(), inputs);
  }

  Conv conv_;
  BatchNorm norm_;
  Pool pool_;
  std::optional<RandomDrop> dropout_;
};

}  // namespace paraph
