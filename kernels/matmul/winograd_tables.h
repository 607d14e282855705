// The matrices B', G and A' of winograd.h. Each has a row or a column for each point at which the
// method evaluates its polynomials: zero, then pairs of opposite sign, and last infinity.
#pragma once

#include <array>
#include <cstddef>

namespace paraph::matmul {

template <size_t Rows, size_t Columns>
using Table = std::array<std::array<float, Columns>, Rows>;

template <size_t Rows, size_t Columns>
constexpr Table<Columns, Rows> transposed(const Table<Rows, Columns>& table) {
  Table<Columns, Rows> result{};
  for (size_t row = 0; row < Rows; ++row) {
    for (size_t column = 0; column < Columns; ++column) result[column][row] = table[row][column];
  }
  return result;
}

// F(2x2, 3x3), on 0, 1 and -1. More points would magnify their rounding to bf16 too much.
struct FourPoints {
  static constexpr Table<4, 4> input{{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}};
  static constexpr Table<4, 3> weight{{{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}}};
  static constexpr Table<2, 4> output{{{1, 1, 1, 0}, {0, 1, -1, -1}}};
};

namespace six_points {

// These magnify rounding errors less than half as much as the usual 1 and 2.
constexpr double near = 2. / 3;
constexpr double far = 3. / 2;
constexpr double near_squared = near * near;
constexpr double far_squared = far * far;
constexpr std::array<double, 5> finite{0, near, -near, far, -far};

// A row holds the coefficients of the polynomial that is zero at all the other points.
constexpr Table<6, 6> input{{{1, 0, -(near_squared + far_squared), 0, 1, 0},
                             {0, -far, -far_squared, near, 1, 0},
                             {0, far, -far_squared, -near, 1, 0},
                             {0, -near, -near_squared, far, 1, 0},
                             {0, near, -near_squared, -far, 1, 0},
                             {0, 1, 0, -(near_squared + far_squared), 0, 1}}};

// Evaluates a polynomial at each point, and may divide by the value there of that row of `input`.
template <size_t Terms>
constexpr Table<6, Terms> powers(bool divided) {
  Table<6, Terms> table{};
  for (size_t point = 0; point < finite.size(); ++point) {
    double power = 1;
    for (const double other : finite) {
      if (divided && other != finite[point]) power /= finite[point] - other;
    }
    for (float& entry : table[point]) {
      entry = static_cast<float>(power);
      power *= finite[point];
    }
  }
  table.back().back() = 1;
  return table;
}

}  // namespace six_points

// F(4x4, 3x3) or F(2x2, 5x5): 36 multiplications in place of 144 or 100.
template <size_t Window>
struct SixPoints {
  static constexpr const Table<6, 6>& input = six_points::input;
  static constexpr Table<6, Window> weight = six_points::powers<Window>(true);
  static constexpr Table<7 - Window, 6> output = transposed(six_points::powers<7 - Window>(false));
};

// The weight gradient goes the other way through the same matrices.
template <class Tables>
struct Reversed {
  static constexpr auto output_gradient = transposed(Tables::output);
  static constexpr auto weight_gradient = transposed(Tables::weight);
};

}  // namespace paraph::matmul
