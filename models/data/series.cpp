#include "models/data/series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace paraph {
namespace {

constexpr double tiny = 1e-6;  // Far above rounding, and far below any real variation.

double covariance(const Series& a, const Series& b) {
  const double mean_a = mean(a);
  const double mean_b = mean(b);
  double sum = 0;
  for (size_t index = 0; index < a.size(); ++index)
    sum += (a[index] - mean_a) * (b[index] - mean_b);
  return sum / a.size();
}

}  // namespace

double mean(const Series& values) { return mean_of_part(values, 0, 1); }

double deviation(const Series& values) { return std::sqrt(covariance(values, values)); }

double root_mean_square(const Series& values) {
  return std::hypot(mean(values), deviation(values));
}

double skewness(const Series& values) {
  const double centre = mean(values);
  const double unit = deviation(values) + tiny;
  double sum = 0;
  for (const double value : values) sum += std::pow((value - centre) / unit, 3);
  return sum / values.size();
}

double correlation(const Series& a, const Series& b) {
  return covariance(a, b) / (deviation(a) * deviation(b) + tiny);
}

double quantile(Series values, double share) {
  const auto rank = values.begin() + std::lround(share * (values.size() - 1.0));
  std::nth_element(values.begin(), rank, values.end());
  return *rank;
}

double share_above(const Series& values, double level) {
  const auto is_above = [level](double value) { return value > level + tiny; };
  return 1.0 * std::count_if(values.begin(), values.end(), is_above) / values.size();
}

double mean_of_part(const Series& values, int part, int parts) {
  const auto first = std::ssize(values) * part / parts;
  const auto end = std::max(std::ssize(values) * (part + 1) / parts, first + 1);
  return std::accumulate(values.begin() + first, values.begin() + end, 0.0) / (end - first);
}

double centre_in_time(const Series& values) {
  double moment = 0;
  for (size_t index = 0; index < values.size(); ++index) moment += (index + 0.5) * values[index];
  return moment / values.size() / values.size() / (mean(values) + tiny);
}

int count_turns(const Series& values, double swing) {
  int turns = 0;
  double direction = 1;
  double extreme = values[0];
  for (const double value : values) {
    const double gain = direction * (value - extreme);
    if (gain < -swing - tiny) {
      ++turns;
      direction = -direction;
      extreme = value;
    } else if (gain > 0) {
      extreme = value;
    }
  }
  return turns;
}

}  // namespace paraph
