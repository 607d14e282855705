#include "engine/learner.h"

#include <array>

#include "kernels/dropout/dropout.h"

namespace paraph {
namespace {

Tensor build(const std::function<Tensor(Layers&)>& loss, Layers layers) { return loss(layers); }

}  // namespace

Learner::Learner(Device& device, const std::function<Tensor(Layers&)>& loss,
                 const LearnerSettings& settings)
    : seed_(settings.seed),
      parameters_(device, settings.precision),
      counter_(Tensor::of_structs<RandomCounter>(device)),
      loss_(build(loss, Layers(parameters_, counter_))),
      optimizer_(parameters_.trainable(), settings.optimizer),
      plan_(plan_training(loss_, optimizer_, settings.plan)) {
  parameters_.initialize(seed_);
}

void Learner::step(double learning_rate) {
  prepare(next_step_, learning_rate);
  run();
}

void Learner::prepare(int64_t step, double learning_rate) {
  counter_.write_structs<RandomCounter>(
      std::array{RandomCounter{seed_, static_cast<uint32_t>(step)}});
  optimizer_.set_step(step, learning_rate);
  next_step_ = step + 1;
}

}  // namespace paraph
