// The two plans that a network is run through.
#pragma once

#include "engine/autograd.h"
#include "engine/fusion.h"
#include "engine/optimizer.h"
#include "engine/plan.h"

namespace paraph {

struct PlanOptions {
  bool fuse = true;
  VariantChoice variants;
  bool in_branches = false;

  Tensors rewrite(const Tensors& outputs) const { return fuse ? paraph::fuse(outputs) : outputs; }
};

inline Plan plan_inference(const Tensors& outputs, const PlanOptions& options = {}) {
  return Plan(options.rewrite(outputs), options.variants, options.in_branches);
}

// Forward, backward and update. Output 0 is the loss.
inline Plan plan_training(const Tensor& loss, const Optimizer& optimizer,
                          const PlanOptions& options = {}) {
  const Tensor fused = options.rewrite({loss}).front();
  return Plan({fused, optimizer.update(gradients(fused, optimizer.parameters()))}, options.variants,
              options.in_branches);
}

}  // namespace paraph
