// How far one observed step is from another, and how far it may be.
//
// A ReLU's input, or a pool's two best values, can be so near a tie that rounding decides. Either
// choice is right, but the gradients then differ by far more than rounding. In f32 that befalls an
// input now and then. In bf16 it befalls many decisions of every step, so its bound is another bf16
// step's error, and now and then it befalls one in a narrow layer, which outweighs all the rest.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "tests/models/training/observed_step.h"

namespace paraph {

using Errors = std::map<std::string, double>;

inline bool is_gradient(const std::string& name) { return name.starts_with("gradient."); }

inline double sum_of_squares(const std::vector<double>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

struct Lengths {
  double difference;
  double reference;
};

// Piece by piece, since a gradient can hold 30 million values.
inline Lengths lengths_of(const Observed& actual, const Observed& reference) {
  double difference = 0;
  double whole = 0;
  constexpr int64_t piece = 4096;
  for (int64_t first = 0; first < count_of(reference.shape); first += piece) {
    const auto piece_of = [&](const Observed& observed) {
      const size_t size = size_of(observed.dtype);
      const auto rest = std::span(observed.bytes).subspan(first * size);
      return decode<double>(rest.first(std::min(piece * size, rest.size())), observed.dtype);
    };
    std::vector<double> values = piece_of(reference);
    whole += sum_of_squares(values);
    std::ranges::transform(values, piece_of(actual), values.begin(), std::minus{});
    difference += sum_of_squares(values);
  }
  return {std::sqrt(difference), std::sqrt(whole)};
}

// For each tensor, the length of the difference over that of the reference. A gradient that is
// truly zero, as a bias's that moves all embeddings alike, is set against the longest gradient.
inline Errors errors_of(const Observation& actual, const Observation& reference) {
  std::map<std::string, Lengths> lengths;
  double longest = 0;
  for (const auto& [name, expected] : reference) {
    EXPECT_EQ(actual.at(name).shape, expected.shape) << name;
    lengths[name] = lengths_of(actual.at(name), expected);
    if (is_gradient(name)) longest = std::max(longest, lengths[name].reference);
  }
  Errors errors;
  for (const auto& [name, length] : lengths) {
    const bool is_zero = is_gradient(name) && length.reference < 1e-6 * longest;
    const double error = length.difference / (is_zero ? longest : length.reference);
    errors[name] = std::isfinite(error) ? error : INFINITY;
  }
  return errors;
}

inline Errors beyond(double tolerance, Errors errors) {
  std::erase_if(errors, [&](const auto& entry) { return entry.second <= tolerance; });
  return errors;
}

inline Errors without_gradients(Errors errors) {
  std::erase_if(errors, [](const auto& entry) { return is_gradient(entry.first); });
  return errors;
}

constexpr double f32_tolerance = 1e-4;

// Takes the seed of an input.
using ErrorsByInput = std::function<Errors(uint64_t)>;

// A near tie belongs to one input, and a mistake to all.
inline void expect_within_on_some_input(double bound, const ErrorsByInput& errors_for) {
  Errors misses;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    misses = beyond(bound, errors_for(seed));
    if (misses.empty()) break;
  }
  EXPECT_EQ(misses, Errors{});
}

// A tie does not move the values of the forward pass, so those must agree on each input.
inline void expect_same_in_f32(const ErrorsByInput& errors_for) {
  expect_within_on_some_input(f32_tolerance, [&](uint64_t seed) {
    Errors errors = errors_for(seed);
    EXPECT_EQ(beyond(f32_tolerance, without_gradients(errors)), Errors{});
    return errors;
  });
}

// Each error as a multiple of the yardstick's. A small tensor can be lucky there, so a gradient is
// granted the root mean square of all gradients' errors, and any other value one rounding to bf16.
inline Errors multiples_of(const Errors& yardstick, Errors errors) {
  constexpr double one_rounding = 1.0 / 256;
  std::vector<double> of_gradients;
  for (const auto& [name, error] : yardstick) {
    EXPECT_TRUE(std::isfinite(error)) << name;
    if (is_gradient(name)) of_gradients.push_back(error);
  }
  const double usual = std::sqrt(sum_of_squares(of_gradients) / of_gradients.size());
  for (auto& [name, error] : errors) {
    error /= std::max(yardstick.at(name), is_gradient(name) ? usual : one_rounding);
  }
  return errors;
}

constexpr double bf16_multiple = 3;

}  // namespace paraph
