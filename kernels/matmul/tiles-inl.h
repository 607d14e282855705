// The micro-kernels of a Multiplier. This text is included once for each instruction set, inside a
// namespace that has the vectors of kernels/device/simd.h and these:
//
//   operand, vector_registers
//   multiply_add(left, right, sums)   adds the dot product of each pair of words
//   to_words(first, second)           `second` counts only where words are pairs
//   at_least(floor, values)           a NaN among the values stays
//
// A tile of 6 rows by 4 vectors does 24 multiply-adds on 10 loads, so arithmetic bounds it.

constexpr int panel_vectors = vector_registers / 8;
constexpr int max_tile_rows = 8;

// A step needs its row of the right factor and one broadcast word in registers beside the sums.
constexpr int tile_rows_for(int vectors) {
  return std::min(max_tile_rows, (vector_registers - vectors - 1) / vectors);
}

HWY_INLINE Floats broadcast_word(const void* from) {
  float word;
  std::memcpy(&word, from, sizeof word);
  return splat(word);
}

struct FloatArithmetic {
  HWY_INLINE static Floats add_product(Floats left, Floats right, Floats sums) {
    return multiply_add(left, right, sums);
  }
  HWY_INLINE static Floats finish(Floats sums, const Word* /*units*/) { return sums; }
};

// The loops over rows and vectors are unrolled whole, which turns the arrays into registers.
template <class Arithmetic = FloatArithmetic, int Rows, int Vectors, class LeftOfRow>
HWY_INLINE void multiply_step(Floats (&sums)[Rows][Vectors], const void* right, LeftOfRow left) {
  Floats columns[Vectors];
#pragma GCC unroll 4
  for (int vector = 0; vector < Vectors; ++vector) {
    columns[vector] = load(as<float>(right) + vector * lanes);
  }
#pragma GCC unroll 12
  for (int row = 0; row < Rows; ++row) {
    const Floats word = broadcast_word(left(row));
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      sums[row][vector] = Arithmetic::add_product(word, columns[vector], sums[row][vector]);
    }
  }
}

template <int Rows, int Vectors>
HWY_INLINE void store_tile(const Floats (&sums)[Rows][Vectors], float* to, int64_t to_stride,
                           bool accumulate) {
#pragma GCC unroll 12
  for (int row = 0; row < Rows; ++row, to += to_stride) {
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      float* place = to + vector * lanes;
      store(accumulate ? sums[row][vector] + load(place) : sums[row][vector], place);
    }
  }
}

template <int Rows, int Vectors>
void multiply_tile(const Product& product, int first_row, float* to, int64_t to_stride) {
  const std::byte* rows[Rows];
  Floats sums[Rows][Vectors];
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
    rows[row] = as<std::byte>(product.left) + product.left_rows[first_row + row];
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) sums[row][vector] = splat(0);
  }

  const Loop &outer = product.outer, &middle = product.middle, &inner = product.inner;
  for (int outer_turn = 0; outer_turn < outer.count; ++outer_turn) {
    for (int middle_turn = 0; middle_turn < middle.count; ++middle_turn) {
      for (Prefetcher& upcoming : product.upcoming) upcoming.advance(Rows * inner.count);
      int64_t left = outer_turn * outer.left + middle_turn * middle.left;
      const std::byte* right =
          as<std::byte>(product.right) + outer_turn * outer.right + middle_turn * middle.right;
      for (int steps = inner.count; steps > 0; --steps, left += inner.left, right += inner.right) {
        multiply_step(sums, right, [&](int row) { return rows[row] + left; });
      }
    }
  }
  store_tile(sums, to, to_stride, product.result.accumulate);
}

using TileFunction = void (*)(const Product&, int, float*, int64_t);

// Every size up to the largest has its own code, so that a remainder costs only what it holds.
template <int... Index>
constexpr auto make_tile_functions(std::integer_sequence<int, Index...> /*indices*/) {
  return std::array<TileFunction, sizeof...(Index)>{
      multiply_tile<std::min(Index % max_tile_rows + 1, tile_rows_for(Index / max_tile_rows + 1)),
                    Index / max_tile_rows + 1>...};
}

constexpr auto tile_functions =
    make_tile_functions(std::make_integer_sequence<int, panel_vectors * max_tile_rows>());

template <class T>
void finish_masked_tile(const Product& product, int first_row, int rows, const float* sums) {
  const Result result = product.result;
  const int columns = product.columns;
  for (int column = 0; column < columns; column += lanes) {
    const int count = columns - column;
    Floats total = splat(0);
    for (int row = 0; row < rows; ++row) {
      const int64_t offset = result.rows[first_row + row];
      const T* activations = as<T>(as<std::byte>(result.mask.activation) + offset);
      const Floats values = where_positive(load(activations + column, count),
                                           load(sums + row * panel_vectors * lanes + column));
      store(values, as<T>(as<std::byte>(result.values) + offset) + column, count);
      total = total + values;
    }
    store(total + load(result.mask.sums + column), result.mask.sums + column);
  }
}

template <class T>
void finish_tile(const Product& product, int first_row, int rows, const float* sums) {
  if (product.result.mask.activation != nullptr) {
    return finish_masked_tile<T>(product, first_row, rows, sums);
  }
  const Result result = product.result;
  const int columns = product.columns;
  const Floats floor = splat(result.relu ? 0 : -INFINITY);
  for (int column = 0; column < columns; column += lanes) {
    const int count = columns - column;
    const Floats bias = result.bias != nullptr ? load(result.bias + column, count) : splat(0);
    for (int row = 0; row < rows; ++row) {
      const Floats values = load(sums + row * panel_vectors * lanes + column) + bias;
      T* to = as<T>(as<std::byte>(result.values) + result.rows[first_row + row]);
      store(at_least(floor, values), to + column, count);
    }
  }
}

void multiply(const Product& product) {
  const Result& result = product.result;
  const bool is_bf16 = result.dtype == DType::bf16;
  const bool is_finished_in_registers =
      !is_bf16 && result.bias == nullptr && !result.relu && result.mask.activation == nullptr &&
      result.rows.listed == nullptr && product.columns % lanes == 0;
  const int vectors = ceil_div(product.columns, lanes);
  // Rows are shared out evenly, since a tile of one or two would wait on its own sums.
  const int tiles = ceil_div(product.rows, tile_rows_for(vectors));
  const int fewest_rows = product.rows / tiles;
  const int taller_tiles = product.rows % tiles;

  for (int tile = 0, row = 0; tile < tiles; ++tile) {
    const int rows = fewest_rows + (tile < taller_tiles ? 1 : 0);
    const TileFunction multiply_rows = tile_functions[(vectors - 1) * max_tile_rows + rows - 1];
    if (is_finished_in_registers) {
      const int64_t stride = result.rows.stride / word_bytes;
      multiply_rows(product, row, as<float>(result.values) + row * stride, stride);
    } else {
      alignas(cache_line) float sums[max_tile_rows * panel_vectors * lanes];
      multiply_rows(product, row, sums, panel_vectors * lanes);
      (is_bf16 ? finish_tile<bf16> : finish_tile<float>)(product, row, rows, sums);
    }
    row += rows;
  }
}

template <class T>
void make_words_from(const Matrix first, const Matrix second, Word* to, int64_t to_stride) {
  for (int row = 0; row < first.rows; ++row, to += to_stride) {
    const T* values = as<T>(first.values) + row * first.stride;
    const bool is_paired = operand == DType::bf16 && row < second.rows;
    const T* partners = is_paired ? as<T>(second.values) + row * second.stride : nullptr;
    for (int column = 0; column < first.columns; column += lanes) {
      const int count = first.columns - column;
      const Floats partner = is_paired ? load(partners + column, count) : splat(0);
      store(to_words(load(values + column, count), partner), as<float>(to + column));
    }
  }
}

void make_words(const Matrix& first, const Matrix& second, Word* to, int64_t to_stride) {
  if (first.dtype == DType::bf16) return make_words_from<bf16>(first, second, to, to_stride);
  make_words_from<float>(first, second, to, to_stride);
}
