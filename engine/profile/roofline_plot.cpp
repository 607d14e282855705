// Each launch is a disc whose area is its share of the time. The slowest are numbered and listed.
#include <fmt/core.h>

#include <cmath>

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

// Whole powers of ten that span some values, laid between two pixels.
struct Axis {
  double from_pixel;
  double to_pixel;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void include(double value) {
    lowest = std::min(lowest, std::floor(std::log10(value)));
    highest = std::max(highest, std::ceil(std::log10(value)));
  }
  double least() const { return std::pow(10, lowest); }
  double pixel(double value) const {
    const double share = (std::log10(std::max(value, least())) - lowest) / (highest - lowest);
    return from_pixel + share * (to_pixel - from_pixel);
  }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int power = static_cast<int>(lowest); power <= highest; ++power) {
      values.push_back(std::pow(10, power));
    }
    return values;
  }
};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  }
  return result;
}

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view style = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' {}>{}</text>\n", x, y, anchor,
                     style, escaped(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view colour = "#ddd",
                 int width = 1) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{}'/>\n", x1,
                     y1, x2, y2, colour, width);
}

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
    across_.include(ridge_ / 2);
    across_.include(ridge_ * 4);
    up_.include(roof_.flops_per_second * 1.5);
    for (const TimedLaunch& launch : launches_) {
      across_.include(intensity_of(launch));
      up_.include(rate_of(launch));
    }
    up_.include(across_.least() * roof_.bytes_per_second);
  }

  std::string grid() const {
    std::string svg;
    for (const double tick : across_.ticks()) {
      const double x = across_.pixel(tick);
      svg += line(x, top, x, bottom) + label(x, bottom + 18, "middle", fmt::format("{:g}", tick));
    }
    for (const double tick : up_.ticks()) {
      const double y = up_.pixel(tick);
      svg += line(left, y, right, y) + label(left - 6, y + 4, "end", quantity(tick, "FLOP/s"));
    }
    return svg + label((left + right) / 2, bottom + 42, "middle", "FLOP a byte") +
           label(right + 16, bottom - 18, "start",
                 "A disc is a launch, and its area is its time.") +
           label(right + 16, bottom, "start",
                 "Winograd kernels and cached tensors can pass the roof.");
  }

  std::string roof() const {
    const double ridge_x = across_.pixel(ridge_);
    const double flat_y = up_.pixel(roof_.flops_per_second);
    const double foot_y = up_.pixel(across_.least() * roof_.bytes_per_second);
    return line(left, foot_y, ridge_x, flat_y, memory_colour, 2) +
           line(ridge_x, flat_y, right, flat_y, compute_colour, 2) +
           label(left + 8, top + 18, "start", "memory: " + quantity(roof_.bytes_per_second, "B/s"),
                 fmt::format("fill='{}'", memory_colour)) +
           label(left + 8, top + 36, "start",
                 "compute: " + quantity(roof_.flops_per_second, "FLOP/s"),
                 fmt::format("fill='{}'", compute_colour));
  }

  std::string discs() const {
    std::string svg;
    for (const TimedLaunch& launch : launches_) {
      svg += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}' fill='{}' fill-opacity='0.35' "
          "stroke='white'><title>{}</title></circle>\n",
          across_.pixel(intensity_of(launch)), up_.pixel(rate_of(launch)),
          std::max(2.5, 45 * std::sqrt(launch.seconds / profile_.launch_seconds())),
          roof_.is_bound_by_memory(launch.cost) ? memory_colour : compute_colour,
          escaped(fmt::format("{} {} ({})", launch.layer, launch.kernel, launch.variant)));
    }
    return svg;
  }

  std::string list() const {
    std::string svg = label(page_width - 80, top, "end", "time", "font-weight='bold'") +
                      label(page_width - 14, top, "end", "of roof", "font-weight='bold'");
    std::vector<std::pair<double, double>> numbered;
    for (size_t rank = 1; rank <= std::min(most_listed, launches_.size()); ++rank) {
      const TimedLaunch& launch = launches_[rank - 1];
      const std::string number = std::to_string(rank);
      const double row = top + 22.0 * static_cast<double>(rank);
      svg += label(right + 30, row, "end", number) +
             label(right + 38, row, "start", fmt::format("{} {}", launch.layer, launch.kernel)) +
             label(page_width - 80, row, "end", quantity(launch.seconds, "s")) +
             label(page_width - 14, row, "end",
                   fmt::format("{:.0f}%", 100 * profile_.roofline_share(launch)));
      // A number moves down until it is clear of those before it.
      const double x = across_.pixel(intensity_of(launch));
      double y = up_.pixel(rate_of(launch));
      const auto is_near = [&](const auto& other) {
        return std::abs(other.first - x) < 13 && std::abs(other.second - y) < 10;
      };
      while (std::ranges::any_of(numbered, is_near)) y += 2;
      numbered.emplace_back(x, y);
      svg += label(x, y + 4, "middle", number, "font-size='10'");
    }
    return svg;
  }

 private:
  const Profile& profile_;
  Roofline roof_;
  double ridge_;
  std::vector<TimedLaunch> launches_;
  Axis across_{left, right};
  Axis up_{bottom, top};
};

}  // namespace

std::string roofline_plot(const Profile& profile, const std::string& title) {
  const Plot plot(profile);
  return fmt::format(
             "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} "
             "{1}' font-family='sans-serif' font-size='12'>\n"
             "<rect width='{0}' height='{1}' fill='white'/>\n",
             page_width, page_height) +
         label(left, 28, "start", title, "font-size='15' font-weight='bold'") + plot.grid() +
         plot.roof() + plot.discs() + plot.list() + "</svg>\n";
}

}  // namespace paraph
