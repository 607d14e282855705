#pragma once

#include <algorithm>
#include <complex>
#include <limits>
#include <vector>

namespace paraph::synth {

// x + iy, with y upwards. Multiplying by std::polar(1.0, angle) turns a point about the origin.
using Point = std::complex<double>;

// The smallest upright box around the points added to it.
struct Bounds {
  double left = std::numeric_limits<double>::infinity();
  double right = -left;
  double bottom = left;
  double top = -left;

  void add(Point point) {
    left = std::min(left, point.real());
    right = std::max(right, point.real());
    bottom = std::min(bottom, point.imag());
    top = std::max(top, point.imag());
  }
  double width() const { return right - left; }
  double height() const { return top - bottom; }
};

enum class Contact {
  ink,
  ligature,  // ink between two letters, which a hand may leave out
  air,
};

// One motor command: a circular arc from the previous stroke's target to this one's. The target is
// virtual, because the next stroke sets off before the pen gets there.
struct Stroke {
  Point target;     // in heights of a small letter, from the start of the baseline
  double turn = 0;  // change of heading along the arc, in radians to the left
  Contact contact = Contact::ink;
  double beat = 1;   // duration, relative to the usual one for its length
  double force = 1;  // pressure, relative to the usual one
};

// The habits that show in everything a person writes.
struct Hand {
  double size = 1;        // millimetres to the height of a small letter
  double stretch = 1;     // widens the writing
  double slant = 0;       // shear to the right
  double tilt = 0;        // rise of the baseline, in radians
  double overlap = 0;     // a stroke's spread in time over its duration; more is rounder
  double asymmetry = 0;   // the lognormals' sigma
  double tempo = 0;       // seconds for a stroke of unit length
  double emphasis = 0;    // extra pressure on the way down
  double tremor = 0;      // in millimetres
  double hesitation = 0;  // 0 is fluent; towards 1 the pen nearly stalls within strokes
  double looseness = 1;   // how much one signature differs from the next

  // From the plan's units to millimetres.
  Point on_paper(Point point) const {
    return std::polar(size, tilt) *
           Point(stretch * point.real() + slant * point.imag(), point.imag());
  }
};

// A signature as its writer's memory holds it. The first stroke brings the pen through the air.
struct ActionPlan {
  std::vector<Stroke> strokes;
  Hand hand;

  // Of the targets, in millimetres.
  Bounds extent() const {
    Bounds bounds;
    for (const Stroke& stroke : strokes) bounds.add(hand.on_paper(stroke.target));
    return bounds;
  }
};

}  // namespace paraph::synth
