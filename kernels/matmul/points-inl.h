// The products of Winograd's method. Like tiles-inl.h, this text is included once for each
// instruction set.
//
// Their sums are as short as 16 steps, so what a tile does besides arithmetic must be next to
// nothing. The transforms lay out both factors, which allows that: the rows of a tile are a
// constant apart and share one pointer, and prefetching takes no branch.

constexpr int most_point_rows = 12;

constexpr int point_rows_for(int vectors) {
  return std::min(most_point_rows, (vector_registers - vectors - 1) / vectors / 2 * 2);
}

// Prefetches at every step, and so asks for most lines several times.
struct Trickle {
  const std::byte* next;
  int64_t pace;

  HWY_INLINE void advance() {
    __builtin_prefetch(next);
    next += pace;
  }
};

using Trickles = std::array<Trickle, 2>;

// Some tiles of one point, from `first_row` down.
template <SumOver over, class Arithmetic, int Rows, int Vectors>
void multiply_point_tiles(const PointProducts& products, int point, int first_row, int tiles,
                          Trickles& upcoming) {
  constexpr bool is_in_strips = over == SumOver::channels;
  constexpr int row_words = is_in_strips ? lanes : 1;
  const int strips = is_in_strips ? products.steps / lanes : 1;
  const int steps = is_in_strips ? lanes : products.steps;
  const int64_t left_stride = products.left.stride;
  const int64_t right_stride = products.right.stride;
  const int64_t sum_stride = products.sums.stride;
  const bool accumulate = !is_in_strips && products.accumulate;
  const Word* first_left = products.left.of(point) + first_row * row_words;
  const Word* first_right = products.right.of(point);
  float* to = as<float>(products.sums.of(point)) + first_row * sum_stride;
  Trickle one = upcoming[0];
  Trickle other = upcoming[1];

  for (; tiles > 0; --tiles, first_left += Rows * row_words) {
    Floats sums[Rows][Vectors];
#pragma GCC unroll 12
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = splat(0);
        if (accumulate) __builtin_prefetch(to + row * sum_stride + vector * lanes);
      }
    }
    const Word* right = first_right;
    for (int strip = 0; strip < strips; ++strip) {
      const Word* left = first_left + strip * left_stride;
#pragma GCC unroll 1
      for (int step = 0; step < steps; ++step) {
        one.advance();
        other.advance();
        multiply_step<Arithmetic>(sums, right, [&](int row) { return left + row * row_words; });
        left += is_in_strips ? 1 : left_stride;
        right += right_stride;
      }
    }
#pragma GCC unroll 12
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = Arithmetic::finish(sums[row][vector], right + vector * lanes);
      }
    }
    store_tile(sums, to, sum_stride, accumulate);
    to += Rows * sum_stride;
  }
  upcoming = {one, other};
}

// Each width with every even height.
template <SumOver over, class Arithmetic, int... Index>
constexpr auto make_point_functions(std::integer_sequence<int, Index...> /*indices*/) {
  constexpr int heights = most_point_rows / 2;
  return std::array{
      multiply_point_tiles<over, Arithmetic,
                           std::min(Index % heights * 2 + 2, point_rows_for(Index / heights + 1)),
                           Index / heights + 1>...};
}

template <SumOver over, class Arithmetic = FloatArithmetic>
void multiply_points(const PointProducts& products) {
  constexpr int heights = most_point_rows / 2;
  static constexpr auto functions = make_point_functions<over, Arithmetic>(
      std::make_integer_sequence<int, panel_vectors * heights>());
  const int vectors = products.columns / lanes;
  const auto of_height = [&](int rows) {
    return functions[(vectors - 1) * heights + (rows - 1) / 2];
  };
  const int height = point_rows_for(vectors);
  const int tiles = products.rows / height;
  const int rest = products.rows % height;
  const int points = products.points;
  const int64_t steps = int64_t{points} * ceil_div(products.rows, height) * products.steps;
  const auto trickle = [&](std::span<const std::byte> bytes) {
    return Trickle{bytes.data(), ceil_div<int64_t>(bytes.size(), steps)};
  };
  Trickles upcoming{trickle(products.upcoming[0]), trickle(products.upcoming[1])};
  for (int point = 0; point < points; ++point) {
    of_height(height)(products, point, 0, tiles, upcoming);
    if (rest > 0) of_height(rest)(products, point, tiles * height, 1, upcoming);
  }
}

template <class Tables>
constexpr Winograd weight_gradient{
    Tables::output.size(),
    Tables::input.size() * Tables::input.size(),
    to_points<Tables::input, operand == DType::bf16>,
    to_points<Reversed<Tables>::output_gradient, operand == DType::bf16>,
    to_weight_gradients<Reversed<Tables>::weight_gradient>,
    multiply_points<SumOver::tiles>};
