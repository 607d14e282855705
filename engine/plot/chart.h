#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/plot/axis.h"

namespace paraph {

// Two axes on a rectangle of an SVG picture. It takes values and gives SVG elements, and draws its
// labels outside the rectangle.
struct Chart {
  struct Area {
    double left;
    double top;
    double right;
    double bottom;
  };
  struct Point {
    double x;
    double y;
  };

  Area area;
  Axis across;
  Axis up;

  // Holds all the points, with one scale both ways and no ticks.
  static Chart around(Area area, std::span<const Point> points);

  // In pixels.
  double x(double value) const;
  double y(double value) const;

  // A line and a label at each tick, and the axes' titles.
  std::string grid() const;
  // `style` holds further attributes. With a `fill` among them, the curve is a shape.
  std::string curve(std::span<const Point> points, std::string_view colour, double width = 2,
                    std::string_view style = "fill='none'") const;
  // Translucent bars of one width that fill the axis across.
  std::string bars(std::span<const double> heights, std::string_view colour) const;
  std::string disc(Point point, double radius, std::string_view colour) const;
};

}  // namespace paraph
