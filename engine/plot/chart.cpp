#include "engine/plot/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/plot/svg.h"

namespace paraph {

Chart Chart::around(Area area, std::span<const Point> points) {
  const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &Point::x);
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::y);
  const double width = area.right - area.left;
  const double height = area.bottom - area.top;
  const double needed =
      std::max((rightmost.x - leftmost.x) / width, (highest.y - lowest.y) / height);
  const double per_pixel = needed > 0 ? needed : 1;
  const auto centred = [&](double least, double most, double pixels) {
    return Axis{"", (least + most - per_pixel * pixels) / 2,
                (least + most + per_pixel * pixels) / 2};
  };
  return {area, centred(leftmost.x, rightmost.x, width), centred(lowest.y, highest.y, height)};
}

double Chart::x(double value) const {
  return std::lerp(area.left, area.right, across.share(value));
}
double Chart::y(double value) const { return std::lerp(area.bottom, area.top, up.share(value)); }

std::string Chart::grid() const {
  constexpr std::string_view faint = "#e3e6ea";
  const auto [left, top, right, bottom] = area;
  std::string svg;
  for (const auto& [value, label] : across.ticks) {
    svg += svg_line(x(value), top, x(value), bottom, faint) +
           svg_text(x(value), bottom + 18, "middle", label);
  }
  for (const auto& [value, label] : up.ticks) {
    svg += svg_line(left, y(value), right, y(value), faint) +
           svg_text(left - 6, y(value) + 4, "end", label);
  }
  return svg + svg_text((left + right) / 2, bottom + 40, "middle", across.title) +
         svg_text(-(top + bottom) / 2, left - 50, "middle", up.title, "transform='rotate(-90)'");
}

std::string Chart::curve(std::span<const Point> points, std::string_view colour, double width,
                         std::string_view style) const {
  constexpr double least_visible_move = 0.5;
  std::string pixels;
  Point drawn{HUGE_VAL, HUGE_VAL};
  for (const Point& point : points) {
    const Point pixel{x(point.x), y(point.y)};
    if (std::hypot(pixel.x - drawn.x, pixel.y - drawn.y) < least_visible_move) continue;
    pixels += fmt::format("{:.1f},{:.1f} ", pixel.x, pixel.y);
    drawn = pixel;
  }
  return fmt::format(
      "<polyline points='{}' stroke='{}' stroke-width='{}' stroke-linejoin='round' {}/>\n", pixels,
      colour, width, style);
}

std::string Chart::bars(std::span<const double> heights, std::string_view colour) const {
  const auto edge = [&](size_t bar) {
    return std::lerp(across.low, across.high, static_cast<double>(bar) / heights.size());
  };
  std::vector<Point> outline{{across.low, 0}};
  for (size_t bar = 0; bar < heights.size(); ++bar) {
    outline.insert(outline.end(), {{edge(bar), heights[bar]}, {edge(bar + 1), heights[bar]}});
  }
  outline.push_back({across.high, 0});
  return curve(outline, colour, 1.2, fmt::format("fill='{}' fill-opacity='0.25'", colour));
}

std::string Chart::disc(Point point, double radius, std::string_view colour) const {
  return fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}' stroke='white'/>\n",
                     x(point.x), y(point.y), radius, colour);
}

}  // namespace paraph
