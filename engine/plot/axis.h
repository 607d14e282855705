#pragma once

#include <functional>
#include <string>
#include <vector>

namespace paraph {

// A range of values, how it is spread along a line, and where the line is labelled.
struct Axis {
  struct Tick {
    double value;
    std::string label;
  };
  using Labeller = std::function<std::string(double)>;

  static std::string as_number(double value);
  static std::string as_percent(double share);

  // Each spans at least `least` to `most`, and ends on round numbers.
  static Axis linear(std::string title, double least, double most,
                     const Labeller& label = as_number);
  static Axis logarithmic(std::string title, double least, double most,
                          const Labeller& label = as_number);
  // For the error rates of a DET plot: two normal distributions give a straight line.
  static Axis normal_deviates(std::string title);

  // From 0 at `low` to 1 at `high`. Values beyond them stay at the ends.
  double share(double value) const;

  std::string title;
  double low;
  double high;
  double (*spread)(double) = [](double value) { return value; };
  std::vector<Tick> ticks;
};

}  // namespace paraph
