#pragma once

#include <bit>
#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// Division by a number that the host knows, as one multiplication and a shift (Granlund and
// Montgomery 1994). A GPU has no divide instruction, and `/` costs it some twenty others.
class Divisor {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  Divisor() = default;

  // `value` is positive.
  explicit Divisor(int value)
      : value_(value),
        shift_(std::bit_width(static_cast<uint32_t>(value - 1))),
        multiplier_((((uint64_t{1} << shift_) - value) << 32) / value + 1) {}

  PARAPH_HD int value() const { return value_; }

  // `dividend` is not negative.
  PARAPH_HD Result divide(int dividend) const {
    const auto word = static_cast<uint32_t>(dividend);
    const auto high = static_cast<uint32_t>(uint64_t{word} * multiplier_ >> 32);
    const auto quotient = static_cast<int>((high + word) >> shift_);
    return {quotient, dividend - quotient * value_};
  }

 private:
  int value_ = 1;
  int shift_ = 0;
  uint32_t multiplier_ = 1;
};

}  // namespace paraph
