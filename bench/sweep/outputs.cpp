#include "bench/sweep/outputs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace paraph {
namespace {

using Bytes = std::vector<std::byte>;

struct Difference {
  double gap = 0;
  double largest = 0;
};

// A real step's gradients are far below one, so the fixed floor of relative_error would hide them.
template <class T>
Difference difference_of(const Bytes& actual, const Bytes& expected) {
  const auto count = static_cast<int64_t>(actual.size() / sizeof(T));
  double gap = 0;
  double largest = 0;
#pragma omp parallel for reduction(max : gap, largest) if (count > 100000)
  for (int64_t index = 0; index < count; ++index) {
    const double value = as<T>(expected.data())[index];
    const double distance = std::abs(as<T>(actual.data())[index] - value);
    gap = std::max(gap, std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return {gap, largest};
}

double share_that_differ(const Bytes& actual, const Bytes& expected) {
  return std::inner_product(actual.begin(), actual.end(), expected.begin(), 0.0, std::plus{},
                            std::not_equal_to{}) /
         static_cast<double>(actual.size());
}

}  // namespace

Outputs::Outputs(Device& device, const PlannedLaunch& planned) : device_(device) {
  constexpr uint8_t poison = 0xff;  // a NaN in every floating type
  for (const Access& output : planned.operands) {
    if (!output.is_written) continue;
    const auto reads_it = [&](const Access& other) {
      return other.is_read && other.overlaps(output);
    };
    if (std::ranges::none_of(planned.operands, reads_it)) {
      device.fill(output.address, poison, output.bytes);
    }
    written_.push_back(output);
    device.copy(copies_.emplace_back(device, output.bytes).data(), output.address, output.bytes);
  }
}

void Outputs::restore() const {
  for (size_t at = 0; at < written_.size(); ++at) {
    device_.copy(written_[at].address, copies_[at].data(), written_[at].bytes);
  }
}

Outputs::Values Outputs::read() const {
  Values values;
  for (const Access& output : written_) {
    device_.download(values.emplace_back(output.bytes).data(), output.address, output.bytes);
  }
  return values;
}

double Outputs::error_between(const Values& actual, const Values& expected) const {
  double error = 0;
  double floor = std::numeric_limits<float>::min();
  std::vector<Difference> differences;
  for (size_t at = 0; at < written_.size(); ++at) {
    if (written_[at].dtype == DType::bytes) {
      error = std::max(error, share_that_differ(actual[at], expected[at]));
      continue;
    }
    differences.push_back(dispatch(
        written_[at].dtype, [&]<class T>() { return difference_of<T>(actual[at], expected[at]); }));
    floor = std::max(floor, differences.back().largest / 1000);
  }
  for (const auto& [gap, largest] : differences) {
    error = std::max(error, gap / std::max(largest, floor));
  }
  return error;
}

}  // namespace paraph
