#include "engine/profile/profile.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>

#include "engine/profile/timing.h"

namespace paraph {
namespace {

constexpr std::string_view row_format = "{:<{}}  {:<{}}  {:<16}{:>8}{:>8}{:>14}{:>12}{:>10}  {}\n";

struct KernelTotal {
  int launches = 0;
  double seconds = 0;
  double least_seconds = 0;
};

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string launch_rows(const Profile& profile, size_t kernel_width) {
  size_t layer_width = 5;
  for (const TimedLaunch& launch : profile.launches) {
    layer_width = std::max(layer_width, launch.layer.size());
  }
  std::string text = fmt::format(row_format, "layer", layer_width, "kernel", kernel_width,
                                 "variant", "time", "share", "FLOP/s", "bytes/s", "roofline", "of");
  const double total = profile.launch_seconds();
  for (const TimedLaunch& launch : profile.launches) {
    text +=
        fmt::format(row_format, launch.layer, layer_width, launch.kernel, kernel_width,
                    launch.variant, quantity(launch.seconds, "s"), percent(launch.seconds / total),
                    quantity(launch.cost.flops / launch.seconds, "FLOP/s"),
                    quantity(launch.cost.bytes / launch.seconds, "B/s"),
                    percent(profile.roofline_share(launch)),
                    profile.roofline.is_bound_by_memory(launch.cost) ? "memory" : "compute");
  }
  return text;
}

std::string total_rows(const Profile& profile, size_t kernel_width) {
  std::map<std::string_view, KernelTotal> by_kernel;
  for (const TimedLaunch& launch : profile.launches) {
    for (KernelTotal* total : {&by_kernel[launch.kernel], &by_kernel["all"]}) {
      ++total->launches;
      total->seconds += launch.seconds;
      total->least_seconds += profile.roofline.least_seconds(launch.cost);
    }
  }
  std::vector<std::pair<std::string_view, KernelTotal>> totals(by_kernel.begin(), by_kernel.end());
  std::ranges::sort(totals, std::greater{}, [](const auto& row) { return row.second.seconds; });
  constexpr std::string_view format = "{:<{}}{:>10}{:>10}{:>8}{:>10}\n";
  std::string text =
      fmt::format(format, "kernel", kernel_width, "launches", "time", "share", "roofline");
  for (const auto& [kernel, total] : totals) {
    text += fmt::format(format, kernel, kernel_width, total.launches, quantity(total.seconds, "s"),
                        percent(total.seconds / profile.launch_seconds()),
                        percent(total.least_seconds / total.seconds));
  }
  return text;
}

}  // namespace

double Profile::launch_seconds() const {
  double total = 0;
  for (const TimedLaunch& launch : launches) total += launch.seconds;
  return total;
}

Profile profile_plan(Plan& plan, const Device::Work& prepare, DType precision) {
  Profile profile{measure_roofline(plan.device(), precision)};
  const Timing timing = time_plan(plan, prepare);
  profile.step_seconds = timing.step_seconds;
  profile.event_seconds = timing.event_seconds;
  for (const PlannedLaunch& planned : plan.launches()) {
    const Launch& launch = planned.launch;
    profile.launches.push_back({planned.layer, launch.kernel, launch.variant, launch.cost,
                                timing.launch_seconds.at(profile.launches.size())});
  }
  return profile;
}

std::string kernel_table(const Profile& profile) {
  size_t kernel_width = 6;
  for (const TimedLaunch& launch : profile.launches) {
    kernel_width = std::max(kernel_width, launch.kernel.size());
  }
  return launch_rows(profile, kernel_width) + "\n" + total_rows(profile, kernel_width);
}

std::string quantity(double value, std::string_view unit) {
  constexpr std::array prefixes{"n", "u", "m", "", "k", "M", "G", "T", "P"};
  if (value == 0) return fmt::format("0 {}", unit);
  size_t prefix = 0;
  for (value *= 1e9; value >= 999.5 && prefix + 1 < prefixes.size(); value /= 1000) ++prefix;
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", value, decimals, prefixes[prefix], unit);
}

}  // namespace paraph
