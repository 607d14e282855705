#include "models/training/workload.h"

#include "engine/profile/dry_device.h"
#include "engine/profile/roofline.h"

namespace paraph {
namespace {

double bytes_moved(const Plan& plan) {
  double bytes = 0;
  for (const PlannedLaunch& planned : plan.launches()) bytes += planned.launch.cost.bytes;
  return bytes;
}

}  // namespace

Workload::Workload(const WorkloadRequest& request, const Backend& backend) {
  if (request.inference) {
    inference_ =
        std::make_unique<RandomInference>(request.network, backend, request.images, request.corpus);
  } else {
    training_ = std::make_unique<RandomStep>(request.network, backend, request.images,
                                             Feed::Residence::device_if_it_fits, request.corpus);
  }
}

void Workload::prepare() { training_ ? training_->prepare() : inference_->prepare(); }

MemoryUse Workload::memory() {
  const Samples samples = training_ ? training_->samples() : inference_->samples();
  MemoryUse use{.arena = plan().arena_bytes(),
                .workspace = plan().workspace_bytes(),
                .optimizer = training_ ? training_->step().optimizer().state_bytes() : 0,
                .samples = samples.pixels.size_bytes() + samples.features.size_bytes()};
  const Parameters& parameters =
      training_ ? training_->step().parameters() : inference_->parameters();
  for (const Parameter& parameter : parameters.all()) {
    const Tensor& rounded = parameter.value.rounded();
    use.weights += parameter.value.bytes() + (rounded ? rounded.bytes() : 0);
  }
  return use;
}

size_t Workload::weight_gradient_bytes() {
  if (!training_) return 0;
  size_t bytes = 0;
  for (const Tensor& weight : training_->step().optimizer().parameters()) bytes += weight.bytes();
  return bytes;
}

StepCounts count_step(const WorkloadRequest& request, DType precision, bool fuse) {
  DryDevice device;
  const Backend backend{device, precision, {.fuse = fuse}};
  Workload workload(request, backend);
  const Plan& plan = workload.plan();
  StepCounts counts{.launches = plan.launches().size(), .arena_bytes = plan.arena_bytes()};
  counts.activation_arena_bytes = counts.arena_bytes - workload.weight_gradient_bytes();
  for (const PlannedLaunch& planned : plan.launches()) {
    counts.flops += planned.launch.cost.flops;
    counts.h100_seconds += h100_roofline.least_seconds(planned.launch.cost);
  }
  // Traffic is linear in the batch, so two small batches tell the two kinds apart.
  constexpr int pairs_or_triplets = 6;
  const auto bytes_at = [&](int images) {
    return bytes_moved(Workload({request.network, images, request.inference}, backend).plan());
  };
  counts.activation_bytes = (bytes_at(2 * pairs_or_triplets) - bytes_at(pairs_or_triplets)) /
                            pairs_or_triplets * request.images;
  counts.weight_bytes = bytes_moved(plan) - counts.activation_bytes;
  return counts;
}

}  // namespace paraph
