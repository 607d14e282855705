#include "engine/profile/timing.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "kernels/check/operands.h"
#include "kernels/device/instruments.h"
#include "kernels/elementwise/elementwise.h"

namespace paraph {
namespace {

using Work = Device::Work;
using Parts = std::vector<Work>;

void run_all(const Parts& parts) {
  for (const Work& part : parts) part();
}

void repeat(int times, const Work& work) {
  for (int done = 0; done < times; ++done) work();
}

int times_to_fill(double seconds, double seconds_each) {
  return static_cast<int>(std::clamp(std::ceil(seconds / seconds_each), 1.0, 1000.0));
}

Parts ranged_launches(Plan& plan) {
  Parts parts;
  for (const PlannedLaunch& planned : plan.launches()) {
    parts.emplace_back([name = fmt::format("{} {}", planned.layer, planned.launch.kernel),
                        work = Work([&] { plan.run(planned); })] { in_nsight_range(name, work); });
  }
  return parts;
}

// Times each part of a whole. A GPU can run a kernel faster than the host launches it, so it is
// first given enough replays of the whole to stay busy until the last part is in its queue.
class LapTimer {
 public:
  LapTimer(Device& device, Parts parts, Work whole)
      : device_(device), parts_(std::move(parts)), whole_(std::move(whole)) {
    if (!device.info().is_cuda || device.info().is_emulated) return;
    // Making and recording the events costs the host about as much again as the launches.
    constexpr double margin = 5;
    device.synchronize();
    const auto start = std::chrono::steady_clock::now();
    run_all(parts_);
    const std::chrono::duration<double> launching = std::chrono::steady_clock::now() - start;
    whole_();
    head_start_ = 1 + times_to_fill(margin * launching.count(), device.seconds(whole_));
  }

  std::vector<double> laps() const {
    repeat(head_start_, whole_);
    if (device_.info().is_cuda) return cuda_lap_seconds(device_, parts_);
    std::vector<double> seconds;
    for (const Work& part : parts_) seconds.push_back(device_.seconds(part));
    return seconds;
  }

 private:
  Device& device_;
  Parts parts_;
  Work whole_;
  int head_start_ = 0;
};

// A kernel with next to nothing to do, timed between events and as one of many in a graph.
struct IdleKernel {
  double between_events = 0;
  double in_graph = 0;
};

IdleKernel time_idle_kernel(Device& device) {
  constexpr int count = 64;
  constexpr int replays = 20;
  Operands operands(device, DType::f32, DType::f32, 1);
  const Add add{DType::f32, count, operands.input(count), operands.input(count),
                operands.output("sum", count)};
  const Launch launch = candidates(add, device.info()).front();
  const Parts parts(count, [&] { launch.run({device}); });
  run_all(parts);
  const Work graph = device.record([&] { run_all(parts); });
  const double between_events = median(LapTimer(device, parts, graph).laps());
  graph();
  return {between_events, device.seconds([&] { repeat(replays, graph); }) / (replays * count)};
}

}  // namespace

Timing time_plan(Plan& plan, const Work& prepare) {
  Device& device = plan.device();
  const bool is_emulated = device.info().is_emulated;
  const Work step = [&] {
    prepare();
    plan.run();
  };
  if (!is_emulated) step();  // loads kernels, touches pages and records the graph
  const double estimate = device.seconds(step);
  const int steps_a_round = is_emulated ? 1 : times_to_fill(0.05, estimate);
  const int rounds = is_emulated ? 1 : estimate > 1 ? 3 : estimate > 0.05 ? 5 : 11;

  // The two kinds of step take turns, so that both meet the same clocks and neighbours.
  const LapTimer timer(device, ranged_launches(plan), [&] { plan.run(); });
  std::vector<double> step_seconds;
  std::vector<std::vector<double>> launch_seconds(plan.launches().size());
  for (int round = 0; round < rounds; ++round) {
    step_seconds.push_back(device.seconds([&] { repeat(steps_a_round, step); }) / steps_a_round);
    prepare();
    const std::vector<double> laps = timer.laps();
    for (size_t at = 0; at < laps.size(); ++at) launch_seconds[at].push_back(laps[at]);
  }

  const bool is_gpu = device.info().is_cuda && !is_emulated;
  const IdleKernel idle = is_gpu ? time_idle_kernel(device) : IdleKernel{};
  Timing timing{median(step_seconds), {}, std::max(idle.between_events - idle.in_graph, 0.0)};
  for (const std::vector<double>& seconds : launch_seconds) {
    timing.launch_seconds.push_back(
        std::max(median(seconds) - timing.event_seconds, idle.in_graph));
  }
  return timing;
}

void run_in_ranges(Plan& plan) {
  run_all(ranged_launches(plan));
  plan.device().synchronize();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at(values.size() / 2) + values.at((values.size() - 1) / 2)) / 2;
}

}  // namespace paraph
