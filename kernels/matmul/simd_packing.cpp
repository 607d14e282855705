#include <cstring>

#include "kernels/matmul/packing.h"

namespace paraph::matmul {
namespace {

// A strip of rows at a time: the writes are contiguous, and the reads are few enough streams.
template <class ReadWord>
void transpose(int rows, int words, Word* to, int64_t to_stride, ReadWord read_word) {
  constexpr int strip = 8;
  int first = 0;
  for (; first + strip <= rows; first += strip) {
    for (int word = 0; word < words; ++word) {
      for (int row = first; row < first + strip; ++row) {
        to[word * to_stride + row] = read_word(row, word);
      }
    }
  }
  for (int row = first; row < rows; ++row) {
    for (int word = 0; word < words; ++word) to[word * to_stride + row] = read_word(row, word);
  }
}

}  // namespace

void pack_rows(const Multiplier& multiplier, const Matrix& matrix, Word* to, int64_t to_stride) {
  if (multiplier.values_per_word() == 1) return multiplier.make_words(matrix, {}, to, to_stride);
  const auto every_other = [](Matrix rows) {
    rows.rows = ceil_div(rows.rows, 2);
    rows.stride *= 2;
    return rows;
  };
  multiplier.make_words(every_other(matrix), every_other(matrix.some_rows(1, matrix.rows)), to,
                        to_stride);
}

void pack_transposed(const Multiplier& multiplier, const Matrix& matrix, Word* to,
                     int64_t to_stride) {
  const int whole_words = matrix.columns / multiplier.values_per_word();
  const int64_t row_bytes = matrix.stride * matrix.value_bytes();
  const std::byte* bytes = matrix.at(0);
  const auto bits_at = [&](int row, int column) -> Word {
    return as<bf16>(bytes + row * row_bytes)[column].bits;
  };
  if (matrix.dtype == multiplier.operand) {
    transpose(matrix.rows, whole_words, to, to_stride, [=](int row, int word) {
      Word bits;
      std::memcpy(&bits, bytes + row * row_bytes + word * word_bytes, sizeof bits);
      return bits;
    });
  } else {
    transpose(matrix.rows, whole_words, to, to_stride,
              [&](int row, int word) { return bits_at(row, word) << 16; });
  }
  const int words = multiplier.words_for(matrix.columns);
  transpose(matrix.rows, words - whole_words, to + whole_words * to_stride, to_stride,
            [&](int row, int /*word*/) { return bits_at(row, matrix.columns - 1); });
  // The unused lanes are thrown away, but a denormal among them could slow the rest.
  const int padded_rows = round_up(matrix.rows, multiplier.lanes);
  for (int word = 0; word < words && padded_rows > matrix.rows; ++word) {
    std::fill(to + word * to_stride + matrix.rows, to + word * to_stride + padded_rows, 0);
  }
}

Matrix as_left_factor(const Multiplier& multiplier, const Matrix& matrix, Word* scratch) {
  if (matrix.dtype == multiplier.operand) return matrix;
  multiplier.make_words(matrix, {}, scratch, matrix.columns);
  return {DType::f32, scratch, matrix.rows, matrix.columns};
}

int64_t left_factor_words(const Multiplier& multiplier, const Matrix& matrix) {
  if (matrix.dtype == multiplier.operand) return 0;
  return int64_t{matrix.rows} * matrix.columns + multiplier.lanes;
}

}  // namespace paraph::matmul
