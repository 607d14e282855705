// The matrix product under every pass of convolution and of dense layers on the CPU.
//
// A tile of the result stays in registers. Each step of the sum loads one row of the right factor
// as vectors, and multiplies it by one broadcast word from each row of the left. A word is 32 bits:
// an f32, or two bf16 values that are both summed over. The left factor is read where it lies,
// through strides, so a convolution needs no im2col. The right one is packed into panels first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/device/dtype.h"

namespace paraph::matmul {

using Word = uint32_t;
constexpr int64_t word_bytes = sizeof(Word);
constexpr int cache_line = 64;

// A view of values that are contiguous along a row.
struct Matrix {
  DType dtype = DType::f32;
  const void* values = nullptr;
  int rows = 0;
  int columns = 0;
  int64_t stride = columns;

  int64_t value_bytes() const { return dtype == DType::bf16 ? 2 : 4; }
  const std::byte* at(int64_t row, int64_t column = 0) const {
    return as<std::byte>(values) + (row * stride + column) * value_bytes();
  }
  // Both are cut short at the edge, and are empty beyond it.
  Matrix some_rows(int first, int count) const {
    first = std::min(first, rows);
    return {dtype, first < rows ? at(first) : values, std::min(count, rows - first), columns,
            stride};
  }
  Matrix some_columns(int first, int count) const {
    first = std::min(first, columns);
    return {dtype, at(0, first), first < columns ? rows : 0, std::min(count, columns - first),
            stride};
  }
};

// Where rows start, in bytes: evenly spaced, or listed.
struct RowOffsets {
  int64_t stride = 0;
  const int64_t* listed = nullptr;

  int64_t operator[](int row) const { return listed != nullptr ? listed[row] : row * stride; }
};

// One of the nested loops of the sum, and how many bytes each turn moves in either factor.
struct Loop {
  int count = 1;
  int64_t left = 0;
  int64_t right = 0;
};

// Takes a gradient on through the ReLU and the bias that made `activation`, which is laid out like
// that gradient and may be the same memory. What passes is added to `sums`, one for each column.
struct ReluMask {
  const void* activation = nullptr;
  float* sums = nullptr;  // whole vectors
};

struct Result {
  DType dtype = DType::f32;
  void* values = nullptr;
  RowOffsets rows;
  const float* bias = nullptr;
  bool relu = false;
  ReluMask mask;  // optional, in place of a bias and a ReLU
  // Only for evenly spaced f32 rows of whole vectors, with no bias, ReLU or mask.
  bool accumulate = false;
};

class Prefetcher;

struct Product {
  int rows = 0;
  int columns = 0;  // of one panel
  const void* left = nullptr;
  RowOffsets left_rows;
  const Word* right = nullptr;
  Loop outer;
  Loop middle;
  Loop inner;
  Result result;
  // What the caller needs next. They advance at each turn of the middle loop.
  std::span<Prefetcher> upcoming;
};

struct Winograd;
// Convolution and its data gradient sum over channels, and its weight gradient over tiles.
enum class SumOver { channels, tiles };

// What one instruction set provides.
struct Multiplier {
  DType operand;  // what words hold
  int lanes;
  int panel_vectors;  // the most vectors that a tile is wide
  void (*multiply)(const Product&);
  // Makes a row of words from each row of `first`, filled with zeros to whole vectors. Where words
  // are pairs, `second` gives the other halves: it is as wide, and rows that it lacks are zeros.
  void (*make_words)(const Matrix& first, const Matrix& second, Word* to, int64_t to_stride);
  // For a square window of this size. Null if there is none.
  const Winograd* (*winograd)(SumOver over, int window);

  int values_per_word() const { return operand == DType::bf16 ? 2 : 1; }
  int64_t value_bytes() const { return word_bytes / values_per_word(); }
  int words_for(int values) const { return ceil_div(values, values_per_word()); }
};

// Multiplies in f32 with the chosen instruction set, and widens bf16 on the way in.
const Multiplier* f32_multiplier();
// Multiplies pairs with AVX-512 BF16. Null unless that is the chosen instruction set.
const Multiplier* bf16_multiplier();

}  // namespace paraph::matmul
