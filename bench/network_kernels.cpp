#include "bench/network_kernels.h"

#include <fmt/core.h>

#include <optional>
#include <set>
#include <tuple>

#include "bench/kernel_timer.h"
#include "bench/launch_names.h"
#include "engine/profile/dry_device.h"
#include "kernels/conv/conv.h"
#include "models/training/workload.h"

namespace paraph {
namespace {

struct Step {
  WorkloadRequest request;
  Backend backend;
};

// The launches of one step are timed in order, so only one step is in memory, and it is run only
// as far as the launch in hand: later ones would reuse the memory of its inputs.
class PausedStep {
 public:
  const std::vector<Launch>& variants_at(const std::shared_ptr<const Step>& step, size_t place) {
    if (step != step_ || place < done_) {
      workload_.emplace(step->request, step->backend).prepare();
      step_ = step;
      done_ = 0;
    }
    Plan& plan = workload_->plan();
    for (; done_ < place; ++done_) plan.run(plan.launches()[done_]);
    return plan.launches().at(place).candidates;
  }

  void release() {
    workload_.reset();
    step_ = nullptr;
  }

 private:
  std::shared_ptr<const Step> step_;
  std::optional<Workload> workload_;
  size_t done_ = 0;
};

PausedStep paused;

using Seen = std::set<std::tuple<std::string, std::string_view, double, double>>;

// Leaves out the launches that an earlier step of the network has too.
void register_step(const Step& given, std::string_view suffix, Seen& seen) {
  const auto step = std::make_shared<const Step>(given);
  const Backend& backend = step->backend;
  DryDevice dry(backend.device.info());
  Workload workload(step->request, {dry, backend.precision, backend.plan});
  const std::vector<PlannedLaunch>& launches = workload.plan().launches();
  LaunchNames names;
  for (size_t place = 0; place < launches.size(); ++place) {
    const std::string& layer = launches[place].layer;
    const Launch& launch = launches[place].launch;
    const bool is_new =
        seen.emplace(layer, launch.kernel, launch.cost.flops, launch.cost.bytes).second;
    // cuDNN needs a second launch for a bias and ReLU, so it is also compared without them.
    if (!is_new && (backend.plan.fuse || launch.kernel != ConvForward::name)) continue;
    const std::string label = names.next(
        fmt::format("{} {}{}", step->request.network.name, layer, suffix), launch.kernel);
    register_variants({backend.device, backend.precision, label,
                       [step, place] { return paused.variants_at(step, place); }},
                      launches[place].candidates);
  }
}

}  // namespace

void register_network_kernels(Device& device, DType precision, int images) {
  for (const Network& network : networks()) {
    const int batch = images > 0 ? round_up(images, group_size(network)) : network.profile_images;
    Seen seen;
    register_step({{network, batch}, {device, precision}}, "", seen);
    register_step({{network, batch}, {device, precision, {.fuse = false}}}, " unfused", seen);
    register_step({{network, batch, true}, {device, precision}}, " inference", seen);
  }
}

void release_network_step() { paused.release(); }

}  // namespace paraph
