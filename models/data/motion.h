#pragma once

#include <complex>
#include <vector>

#include "models/data/trace.h"

namespace paraph {

using Vector2 = std::complex<double>;

// Times are seconds since the first touch. Positions are from the centre of the ink, in units of
// its root mean square radius, and the mean pressure is 1.
struct PenState {
  double time = 0;
  Vector2 position;
  Vector2 velocity;
  Vector2 acceleration;
  Vector2 jerk;
  double pressure = 0;
  double pressure_rate = 0;
};

// From a touch of the pen to its lift, evenly spaced in time. Never empty.
using PenStroke = std::vector<PenState>;

// The movement behind a trace, with the tablet taken out: its units, its sampling rate, the faults
// of its clock, and whether it follows the pen through the air. A trace too short to judge is an
// InputError that gives the cause alone.
std::vector<PenStroke> recover_motion(PenTrace trace);

}  // namespace paraph
