// A network's step on dense random samples, for the profiler and the benchmarks.
#pragma once

#include <memory>

#include "models/training/random_step.h"

namespace paraph {

struct WorkloadRequest {
  const Network& network;
  int images;
  // Only encodes, even if the network has a head: that runs once a pair and not once an image.
  bool inference = false;
  const Corpus* corpus = nullptr;  // its first samples stand in for the random ones
};

// In bytes. All of it is allocated before the first step, and nothing after.
struct MemoryUse {
  size_t arena = 0;      // activations and gradients
  size_t workspace = 0;  // the most scratch that one launch needs
  size_t weights = 0;    // with their bf16 copies
  size_t optimizer = 0;
  size_t samples = 0;

  size_t total() const { return arena + workspace + weights + optimizer + samples; }
};

class Workload {
 public:
  Workload(const WorkloadRequest& request, const Backend& backend);

  // Uploads what changes from step to step.
  void prepare();
  Plan& plan() { return training_ ? training_->plan() : inference_->plan(); }
  MemoryUse memory();
  size_t weight_gradient_bytes();
  // If so, the optimizer has been skipping its work.
  bool has_diverged() { return training_ && training_->step().optimizer().has_diverged(); }

 private:
  std::unique_ptr<RandomStep> training_;
  std::unique_ptr<RandomInference> inference_;
};

// What a step must do, read from its plan.
struct StepCounts {
  size_t launches = 0;
  double flops = 0;
  double activation_bytes = 0;  // the traffic that grows with the batch
  double weight_bytes = 0;      // the rest: weights, their gradients and the optimizer's state
  size_t arena_bytes = 0;
  size_t activation_arena_bytes = 0;  // all of it but the weights' gradients
  double h100_seconds = 0;            // the sum of each launch's least time
};

// Needs no GPU and allocates no tensors.
StepCounts count_step(const WorkloadRequest& request, DType precision, bool fuse);

}  // namespace paraph
