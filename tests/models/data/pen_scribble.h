#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "models/data/trace.h"

namespace paraph {

// Three seconds of loops, with the pen in the air from 1.2 s to 1.5 s.
inline PenTrace pen_scribble(double rate = 200, int variant = 0) {
  PenTrace trace;
  for (int index = 0; index <= 3 * rate; ++index) {
    const double time = index / rate;
    const double phase = (19 + 2 * variant) * time + std::sin(3 * time);
    const bool in_air = time > 1.201 && time < 1.499;
    trace.push_back({12 * time + 3 * std::cos(phase),
                     (5 + std::sin(5 * time + variant)) * std::sin(phase + 0.4), time,
                     in_air ? 0 : 0.6 + 0.2 * std::sin(phase + 1) + 0.1 * std::sin(2 * time)});
  }
  return trace;
}

inline std::string as_csv(const PenTrace& trace) {
  std::string text = "x,y,time,pressure\n";
  for (const PenPoint& point : trace) {
    text += fmt::format("{},{},{},{}\n", point.x, point.y, point.time, point.pressure);
  }
  return text;
}

}  // namespace paraph
