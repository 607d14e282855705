// Where a plan's time goes, and the three ways to look at it.
#pragma once

#include <string>
#include <vector>

#include "engine/plan.h"
#include "engine/profile/roofline.h"

namespace paraph {

struct TimedLaunch {
  std::string layer;
  std::string_view kernel;
  std::string_view variant;
  Cost cost;
  double seconds = 0;
};

struct Profile {
  Roofline roofline;
  std::vector<TimedLaunch> launches;
  double step_seconds = 0;   // as in Timing
  double event_seconds = 0;  // likewise

  double launch_seconds() const;
  double roofline_share(const TimedLaunch& launch) const {
    return roofline.least_seconds(launch.cost) / launch.seconds;
  }
};

// `prepare` uploads what changes from step to step.
Profile profile_plan(Plan& plan, const Device::Work& prepare, DType precision);

// One row a launch in the order in which they run, then one row a kernel, the slowest first.
std::string kernel_table(const Profile& profile);
// In the Trace Event Format, which Perfetto opens: the launches end to end, under their layers.
std::string perfetto_trace(const Profile& profile, const std::string& title);
// SVG.
std::string roofline_plot(const Profile& profile, const std::string& title);

// With a metric prefix: "1.25 GB", "830 us".
std::string quantity(double value, std::string_view unit);

}  // namespace paraph
