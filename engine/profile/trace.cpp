#include <nlohmann/json.hpp>

#include "engine/profile/profile.h"

namespace paraph {

std::string perfetto_trace(const Profile& profile, const std::string& title) {
  using nlohmann::json;
  constexpr int layer_track = 1;
  constexpr int kernel_track = 2;
  json events = json::array();
  const auto name = [&](const char* what, int track, const std::string& text) {
    events.push_back(
        {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", track}, {"args", {{"name", text}}}});
  };
  name("process_name", layer_track, title);
  name("thread_name", layer_track, "layers");
  name("thread_name", kernel_track, "kernels");

  // Whole nanoseconds, less one for rounding, or Perfetto would find that neighbours overlap.
  const auto slice = [&](std::string_view text, int track, int64_t from, int64_t to) -> json& {
    return events.emplace_back(json{{"ph", "X"},
                                    {"name", text},
                                    {"pid", 1},
                                    {"tid", track},
                                    {"ts", static_cast<double>(from) / 1000},
                                    {"dur", static_cast<double>(to - from - 1) / 1000}});
  };
  int64_t now = 0;
  int64_t layer_start = 0;
  for (size_t at = 0; at < profile.launches.size(); ++at) {
    const TimedLaunch& launch = profile.launches[at];
    const int64_t start = now;
    now += 1 + static_cast<int64_t>(launch.seconds * 1e9);
    slice(launch.kernel, kernel_track, start, now)["args"] = {
        {"layer", launch.layer},
        {"variant", launch.variant},
        {"flops", launch.cost.flops},
        {"bytes", launch.cost.bytes},
        {"roofline_share", profile.roofline_share(launch)}};
    if (at + 1 == profile.launches.size() || profile.launches[at + 1].layer != launch.layer) {
      slice(launch.layer, layer_track, layer_start, now);
      layer_start = now;
    }
  }
  return json{{"traceEvents", events}}.dump() + "\n";
}

}  // namespace paraph
