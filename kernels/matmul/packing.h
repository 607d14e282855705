// Lays factors out as a Multiplier reads them.
#pragma once

#include "kernels/matmul/multiplier.h"

namespace paraph::matmul {

// The right factor is cut into panels as wide as a tile, so that a tile reads it in one stream. A
// panel is [steps of the sum][width] words, and the last is padded to that width.
struct Panels {
  int columns;
  int count;
  int width;

  Panels(const Multiplier& multiplier, int all_columns)
      : columns(all_columns),
        count(ceil_div(columns, multiplier.panel_vectors * multiplier.lanes)),
        width(round_up(ceil_div(columns, count), multiplier.lanes)) {}

  int first(int panel) const { return panel * width; }
  int columns_in(int panel) const { return std::min(width, columns - first(panel)); }
  int padded_columns() const { return count * width; }
  int64_t step_bytes() const { return width * word_bytes; }
};

// For a sum that runs down the matrix: each row, or pair of rows, becomes a row of words.
void pack_rows(const Multiplier& multiplier, const Matrix& matrix, Word* to, int64_t to_stride);

// For a sum that runs along the rows: each row becomes a column of words.
void pack_transposed(const Multiplier& multiplier, const Matrix& matrix, Word* to,
                     int64_t to_stride);

// The matrix itself if words can be read from it, or else its f32 copy in `scratch`.
Matrix as_left_factor(const Multiplier& multiplier, const Matrix& matrix, Word* scratch);
int64_t left_factor_words(const Multiplier& multiplier, const Matrix& matrix);

}  // namespace paraph::matmul
