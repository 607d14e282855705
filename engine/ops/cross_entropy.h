#pragma once

#include "engine/loss_op.h"
#include "kernels/cross_entropy/cross_entropy.h"

namespace paraph {

// Inputs: each head's logits, then the Pairs.
class CrossEntropy final : public LossOp {
 public:
  CrossEntropy(std::vector<double> weights, double sharpness, double centre)
      : weights_(std::move(weights)), sharpness_(sharpness), centre_(centre) {}

  std::string_view name() const override { return "cross_entropy"; }

  Traced forward(const Tensors& inputs) const override {
    const int heads = static_cast<int>(weights_.size());
    expect(heads >= 1 && heads <= CrossEntropyLoss::max_heads && std::ssize(inputs) == heads + 1,
           "cross-entropy takes one to three heads, each with a weight");
    const DType dtype = inputs[0].dtype();
    KernelCall call(inputs[0].device(), CrossEntropyLoss{dtype, pair_count(inputs), heads});
    call->sharpness = sharpness_;
    call->centre = centre_;
    call.reads(call->pairs, inputs.back());
    Traced traced{call.writes(call->loss, {1}, wide(dtype))};
    for (int head = 0; head < heads; ++head) {
      expect_shape(inputs[head], {call->pair_count, 1}, "a head's logits");
      call->heads[head].weight = weights_[head];
      call.reads(call->heads[head].logits, inputs[head].in(dtype));
      traced.saved.push_back(call.writes(call->heads[head].gradient, inputs[head].shape(), dtype));
    }
    return traced;
  }

 private:
  std::vector<double> weights_;
  double sharpness_;
  double centre_;
};

// Several heads judge the same pairs, and their cross-entropies are summed with `weights`.
// Each logit counts as sharpness * (logit - centre).
inline Tensor inverse_supervision_loss(Tensors logits, std::vector<double> weights,
                                       const Tensor& pairs, double sharpness = 1,
                                       double centre = 0) {
  logits.push_back(pairs);
  return call_op(std::make_shared<CrossEntropy>(std::move(weights), sharpness, centre),
                 std::move(logits));
}

// `logits` is [pairs][1]: the evidence that each pair is forged.
inline Tensor binary_cross_entropy(const Tensor& logits, const Tensor& pairs) {
  return inverse_supervision_loss({logits}, {1}, pairs);
}

}  // namespace paraph
