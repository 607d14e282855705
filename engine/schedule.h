#pragma once

#include <cmath>
#include <numbers>

namespace paraph {

// The learning rate over a run.
struct Schedule {
  enum class Kind {
    constant,
    one_cycle,  // a straight rise to `rate`, then half a cosine down to zero
    plateau,    // `rate`, times `factor` each time that validation stalls
  };

  Kind kind = Kind::constant;
  double rate = 1e-3;
  double warm_up = 0.1;  // one_cycle: the share of the run spent rising
  double factor = 0.1;   // plateau
  int patience = 2;      // plateau: validations in a row with no gain that count as a stall

  // `progress` runs from 0 to 1.
  double rate_at(double progress, int stalls) const {
    if (kind == Kind::constant) return rate;
    if (kind == Kind::plateau) return rate * std::pow(factor, stalls);
    if (progress < warm_up) return rate * progress / warm_up;
    return rate * (1 + std::cos(std::numbers::pi * (progress - warm_up) / (1 - warm_up))) / 2;
  }
};

}  // namespace paraph
