#pragma once

#include <functional>

#include "engine/layers.h"
#include "engine/step.h"

namespace paraph {

struct LearnerSettings {
  DType precision = DType::f32;
  OptimizerSettings optimizer;
  uint64_t seed = 0;  // of the first weights and of the dropout masks
  PlanOptions plan;
};

// A network's weights, their optimizer and the plan of one step: forward, backward and update.
class Learner {
 public:
  // `loss` is called once, to build the graph. Each step reads its leaves as they are by then.
  Learner(Device& device, const std::function<Tensor(Layers&)>& loss,
          const LearnerSettings& settings = {});

  // The next update. It does not wait for the device.
  void step(double learning_rate);
  // The two halves of `step`, for those who resume a run or repeat a step.
  void prepare(int64_t step, double learning_rate);
  void run() { plan_.run(); }

  // Of the last step. Waits for the device.
  float loss() const { return plan_.read(0).at(0); }

  Parameters& parameters() { return parameters_; }
  const Optimizer& optimizer() const { return optimizer_; }
  Plan& plan() { return plan_; }
  // The graph before it was planned, for those who want its inner values.
  const Tensor& loss_graph() const { return loss_; }

 private:
  uint64_t seed_;
  int64_t next_step_ = 0;
  Parameters parameters_;
  Tensor counter_;
  Tensor loss_;
  Optimizer optimizer_;
  Plan plan_;
};

}  // namespace paraph
