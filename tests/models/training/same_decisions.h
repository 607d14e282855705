// Among the millions of decisions of a full-size step, a few are so near a tie that rounding makes
// them. A reference that takes the same ones as the step under test can be held to rounding alone.
#pragma once

#include "tests/models/training/observed_step.h"

namespace paraph {

// A ReLU or a pool whose backward pass goes the way that another step decided.
class Following final : public Op {
 public:
  Following(std::shared_ptr<const Op> op, Tensor decision)
      : op_(std::move(op)), decision_(std::move(decision)) {}

  std::string_view name() const override { return op_->name(); }
  Traced forward(const Tensors& inputs) const override { return op_->forward(inputs); }

  // A ReLU looks at its output, and a pool at the winners that it saved.
  Tensors backward(const Tensors& inputs, const Traced& /*traced*/,
                   const Tensor& dy) const override {
    return op_->backward(inputs, {decision_, {decision_}}, dy);
  }

 private:
  std::shared_ptr<const Op> op_;
  Tensor decision_;
};

// Each ReLU's output and each max pool's winners, in order. A fused block saves both.
inline Tensors decisions_of(const Tensor& loss) {
  Tensors decisions;
  for (const Tensor& result : op_results(loss)) {
    const std::string_view op = result.origin()->op->name();
    const Tensors& saved = result.origin()->traced.saved;
    if (op.ends_with("relu")) decisions.push_back(result);
    if (op.ends_with("_block")) decisions.push_back(saved.front());
    if (op.ends_with("_block") || op == "max_pool") decisions.push_back(saved.back());
  }
  return decisions;
}

// The unfused loss of `step`, a plain chain of layers, with the decisions of `other`.
inline Tensor following(TrainingStep& step, const Tensor& other) {
  const Tensors decisions = decisions_of(other);
  Plan plan(decisions);
  plan.run();
  size_t next = 0;
  Tensor x = step.input();
  for (const Tensor& result : op_results(step.loss_graph())) {
    std::shared_ptr<const Op> op = result.origin()->op;
    if (op->name() == "relu" || op->name() == "max_pool") {
      const Tensor decision = Tensor::leaf(x.device(), result.shape(), decisions.at(next).dtype());
      std::vector<std::byte> bytes = plan.read_bytes(next++);
      if (op->name() == "max_pool") {
        for (std::byte& winner : bytes) winner &= std::byte{dropped_bit - 1};
      }
      decision.write_structs<std::byte>(bytes);
      op = std::make_shared<Following>(op, decision);
    }
    Tensors inputs = result.origin()->inputs;
    inputs[0] = x;
    x = call_op(op, inputs);
  }
  return x;
}

}  // namespace paraph
