// Multiplies a square of vectors by a table of winograd_tables.h on both sides. Like tiles-inl.h,
// this text is included once for each instruction set.

// With a sanitizer's checks in every term, the unrolled transforms compile very slowly.
#ifdef __SANITIZE_ADDRESS__
#define PARAPH_UNROLL_TRANSFORM
#else
#define PARAPH_UNROLL_TRANSFORM _Pragma("GCC unroll 8")
#endif

// Unrolled on a constant table, zeros vanish and ones cost no multiplication. Adding to -0 vanishes
// too, so the ones go first.
template <size_t Size>
HWY_INLINE Floats weighted_sum(const float (&factors)[Size], const Floats (&values)[Size]) {
  Floats sum = splat(-0.0F);
  PARAPH_UNROLL_TRANSFORM
  for (size_t index = 0; index < Size; ++index) {
    if (factors[index] == 1) sum = sum + values[index];
  }
  PARAPH_UNROLL_TRANSFORM
  for (size_t index = 0; index < Size; ++index) {
    if (factors[index] != 0 && factors[index] != 1)
      sum = sum + splat(factors[index]) * values[index];
  }
  return sum;
}

// Whether this point is the one before it with its sign changed.
constexpr bool is_opposite(size_t point) { return point > 0 && point % 2 == 0; }

// table * terms, to points. Opposite ones share their even terms, and their odd ones but for the
// sign, so the compiler works those out once.
template <size_t Points, size_t Terms>
HWY_INLINE void evaluate(const Table<Points, Terms>& table, const Floats (&terms)[Terms],
                         Floats (&points)[Points]) {
  PARAPH_UNROLL_TRANSFORM
  for (size_t point = 0; point < Points; ++point) {
    float by_parity[2][Terms] = {};
    PARAPH_UNROLL_TRANSFORM
    for (size_t term = 0; term < Terms; ++term) {
      by_parity[term % 2][term] = table[is_opposite(point) ? point - 1 : point][term];
    }
    const Floats even = weighted_sum(by_parity[0], terms);
    const Floats odd = weighted_sum(by_parity[1], terms);
    points[point] = is_opposite(point) ? even - odd : even + odd;
  }
}

// table * points, back to terms. Even ones take the sum of opposite points, odd ones the
// difference.
template <size_t Terms, size_t Points>
HWY_INLINE void interpolate(const Table<Terms, Points>& table, const Floats (&points)[Points],
                            Floats (&terms)[Terms]) {
  Floats by_parity[2][Points];
  PARAPH_UNROLL_TRANSFORM
  for (size_t point = 0; point < Points; ++point) {
    by_parity[0][point] = by_parity[1][point] = points[point];
    if (!is_opposite(point)) continue;
    by_parity[0][point - 1] = points[point - 1] + points[point];
    by_parity[1][point - 1] = points[point - 1] - points[point];
  }
  PARAPH_UNROLL_TRANSFORM
  for (size_t term = 0; term < Terms; ++term) {
    float factors[Points];
    PARAPH_UNROLL_TRANSFORM
    for (size_t point = 0; point < Points; ++point) {
      factors[point] = is_opposite(point) ? 0 : table[term][point];
    }
    terms[term] = weighted_sum(factors, by_parity[term % 2]);
  }
}

template <size_t Out, size_t In>
HWY_INLINE void apply(const Table<Out, In>& table, const Floats (&values)[In],
                      Floats (&results)[Out]) {
  if constexpr (Out >= In) {
    evaluate(table, values, results);
  } else {
    interpolate(table, values, results);
  }
}

// table * square * table', with both squares numbered row by row. Two squares may go at once:
// `read(square, pixel)` gives one value, and `write(point, values...)` takes one of each.
template <size_t Squares = 1, size_t Out, size_t In, class Read, class Write>
HWY_INLINE void sandwich(const Table<Out, In>& table, Read read, Write write) {
  Floats half_done[Squares][In][Out];
  Floats line[In];
  PARAPH_UNROLL_TRANSFORM
  for (size_t x = 0; x < In; ++x) {
    PARAPH_UNROLL_TRANSFORM
    for (size_t square = 0; square < Squares; ++square) {
      PARAPH_UNROLL_TRANSFORM
      for (size_t y = 0; y < In; ++y) line[y] = read(square, y * In + x);
      apply(table, line, half_done[square][x]);
    }
  }
  PARAPH_UNROLL_TRANSFORM
  for (size_t y = 0; y < Out; ++y) {
    Floats done[Squares][Out];
    PARAPH_UNROLL_TRANSFORM
    for (size_t square = 0; square < Squares; ++square) {
      PARAPH_UNROLL_TRANSFORM
      for (size_t x = 0; x < In; ++x) line[x] = half_done[square][x][y];
      apply(table, line, done[square]);
    }
    PARAPH_UNROLL_TRANSFORM
    for (size_t x = 0; x < Out; ++x) {
      if constexpr (Squares == 1) {
        write(y * Out + x, done[0][x]);
      } else {
        write(y * Out + x, done[0][x], done[1][x]);
      }
    }
  }
}
