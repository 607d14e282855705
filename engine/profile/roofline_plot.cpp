// Each launch is a disc whose area is its share of the time. The slowest are numbered and listed.
#include <fmt/core.h>

#include <cmath>

#include "engine/plot/chart.h"
#include "engine/plot/svg.h"
#include "engine/profile/profile.h"

namespace paraph {
namespace {

constexpr int page_width = 1080;
constexpr int page_height = 560;
constexpr double left = 100;
constexpr double right = 690;
constexpr double top = 56;
constexpr double bottom = 500;
constexpr size_t most_listed = 14;
constexpr std::string_view memory_colour = "#d9730d";
constexpr std::string_view compute_colour = "#2563b8";

double intensity_of(const TimedLaunch& launch) { return launch.cost.flops / launch.cost.bytes; }
double rate_of(const TimedLaunch& launch) { return launch.cost.flops / launch.seconds; }

class Plot {
 public:
  explicit Plot(const Profile& profile)
      : profile_(profile),
        roof_(profile.roofline),
        ridge_(roof_.flops_per_second / roof_.bytes_per_second),
        launches_(profile.launches) {
    // A logarithmic axis has no place for a launch that only moves bytes.
    std::erase_if(launches_, [](const TimedLaunch& launch) { return launch.cost.flops == 0; });
    std::ranges::sort(launches_, std::greater{}, &TimedLaunch::seconds);
    std::vector intensities{ridge_ / 2, ridge_ * 4};
    std::vector rates{roof_.flops_per_second * 1.5};
    for (const TimedLaunch& launch : launches_) {
      intensities.push_back(intensity_of(launch));
      rates.push_back(rate_of(launch));
    }
    chart_.across = Axis::logarithmic("FLOP a byte", std::ranges::min(intensities),
                                      std::ranges::max(intensities));
    rates.push_back(chart_.across.low * roof_.bytes_per_second);
    chart_.up = Axis::logarithmic("", std::ranges::min(rates), std::ranges::max(rates),
                                  [](double rate) { return quantity(rate, "FLOP/s"); });
  }

  std::string grid() const {
    return chart_.grid() +
           svg_text(right + 16, bottom - 18, "start",
                    "A disc is a launch, and its area is its time.") +
           svg_text(right + 16, bottom, "start",
                    "Winograd kernels and cached tensors can pass the roof.");
  }

  std::string roof() const {
    const double ridge_x = chart_.x(ridge_);
    const double flat_y = chart_.y(roof_.flops_per_second);
    const double foot_y = chart_.y(chart_.across.low * roof_.bytes_per_second);
    return svg_line(left, foot_y, ridge_x, flat_y, memory_colour, 2) +
           svg_line(ridge_x, flat_y, right, flat_y, compute_colour, 2) +
           svg_text(left + 8, top + 18, "start",
                    "memory: " + quantity(roof_.bytes_per_second, "B/s"),
                    fmt::format("fill='{}'", memory_colour)) +
           svg_text(left + 8, top + 36, "start",
                    "compute: " + quantity(roof_.flops_per_second, "FLOP/s"),
                    fmt::format("fill='{}'", compute_colour));
  }

  std::string discs() const {
    std::string svg;
    for (const TimedLaunch& launch : launches_) {
      svg += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}' fill='{}' fill-opacity='0.35' "
          "stroke='white'><title>{}</title></circle>\n",
          chart_.x(intensity_of(launch)), chart_.y(rate_of(launch)),
          std::max(2.5, 45 * std::sqrt(launch.seconds / profile_.launch_seconds())),
          roof_.is_bound_by_memory(launch.cost) ? memory_colour : compute_colour,
          escaped(fmt::format("{} {} ({})", launch.layer, launch.kernel, launch.variant)));
    }
    return svg;
  }

  std::string list() const {
    std::string svg = svg_text(page_width - 80, top, "end", "time", "font-weight='bold'") +
                      svg_text(page_width - 14, top, "end", "of roof", "font-weight='bold'");
    std::vector<std::pair<double, double>> numbered;
    for (size_t rank = 1; rank <= std::min(most_listed, launches_.size()); ++rank) {
      const TimedLaunch& launch = launches_[rank - 1];
      const std::string number = std::to_string(rank);
      const double row = top + 22.0 * static_cast<double>(rank);
      svg += svg_text(right + 30, row, "end", number) +
             svg_text(right + 38, row, "start", fmt::format("{} {}", launch.layer, launch.kernel)) +
             svg_text(page_width - 80, row, "end", quantity(launch.seconds, "s")) +
             svg_text(page_width - 14, row, "end",
                      fmt::format("{:.0f}%", 100 * profile_.roofline_share(launch)));
      // A number moves down until it is clear of those before it.
      const double x = chart_.x(intensity_of(launch));
      double y = chart_.y(rate_of(launch));
      const auto is_near = [&](const auto& other) {
        return std::abs(other.first - x) < 13 && std::abs(other.second - y) < 10;
      };
      while (std::ranges::any_of(numbered, is_near)) y += 2;
      numbered.emplace_back(x, y);
      svg += svg_text(x, y + 4, "middle", number, "font-size='10'");
    }
    return svg;
  }

 private:
  const Profile& profile_;
  Roofline roof_;
  double ridge_;
  std::vector<TimedLaunch> launches_;
  Chart chart_{{left, top, right, bottom}};
};

}  // namespace

std::string roofline_plot(const Profile& profile, const std::string& title) {
  const Plot plot(profile);
  return fmt::format(
             "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} "
             "{1}' font-family='sans-serif' font-size='12'>\n"
             "<rect width='{0}' height='{1}' fill='white'/>\n",
             page_width, page_height) +
         svg_text(left, 28, "start", title, "font-size='15' font-weight='bold'") + plot.grid() +
         plot.roof() + plot.discs() + plot.list() + "</svg>\n";
}

}  // namespace paraph
