// Winograd's convolution of bf16 tensors on 16-bit integers. vpdpwssd sums pairs of them as fast as
// vdpbf16ps sums pairs of bf16, and they have twice the digits, which is enough for 6x6 points.
//
// A point is rounded to a whole number of units. Each tile of inputs has a unit of its own, and so
// has each filter at each point, so no image depends on another. A sum over channels must fit 32
// bits. By the Cauchy-Schwarz inequality it is at most the product of its factors' lengths, so the
// units are chosen to bound those. A value that is not finite makes its unit a NaN or infinite.

#include "kernels/device/simd_assembly.h"

constexpr float largest_integer = 32000;
// Their product is under 2^31. The inputs have the larger share because theirs is a loose bound.
constexpr float input_length = 92000;
constexpr float weight_length = 23000;
constexpr float least_magnitude = 1e-30F;  // keeps a unit from being zero

// A point times its share is no larger than the largest of its inputs.
constexpr auto point_shares = [] {
  std::array<float, 6> of_row{};
  for (size_t row = 0; row < 6; ++row) {
    for (const float factor : six_points::input[row]) of_row[row] += std::max(factor, -factor);
  }
  std::array<float, 36> shares{};
  for (size_t point = 0; point < 36; ++point)
    shares[point] = 1 / (of_row[point / 6] * of_row[point % 6]);
  return shares;
}();
constexpr float least_point_share = *std::min_element(point_shares.begin(), point_shares.end());

// Adding 1.5 * 2^23 rounds to an integer, which is then the low half of the float.
HWY_INLINE Floats to_integer_words(Floats first, Floats second, Floats per_unit) {
  const __m512i low_halves =
      _mm512_set_epi16(62, 30, 60, 28, 58, 26, 56, 24, 54, 22, 52, 20, 50, 18, 48, 16, 46, 14, 44,
                       12, 42, 10, 40, 8, 38, 6, 36, 4, 34, 2, 32, 0);
  const auto rounded = [&](Floats values) {
    return (__m512i)_mm512_fmadd_ps(values, per_unit, splat(0x1.8p23F));
  };
  return (Floats)_mm512_permutex2var_epi16(rounded(first), low_halves, rounded(second));
}

struct IntegerArithmetic {
  HWY_INLINE static Floats add_product(Floats left, Floats right, Floats sums) {
    PARAPH_ADD_PAIR_PRODUCTS(sums, left, right);
    return sums;
  }

  // `units` is the row that follows the right factor.
  HWY_INLINE static Floats finish(Floats sums, const Word* units) {
    return __builtin_convertvector((__v16si)sums, Floats) * load(as<float>(units));
  }
};

// Combines all lanes, and gives the result in each.
template <class Combine>
HWY_INLINE Floats across_lanes(Floats values, Combine combine) {
  constexpr __v16si lane{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#pragma GCC unroll 4
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    values = combine(values, _mm512_maskz_permutexvar_ps(first_lanes(lanes),
                                                         (__m512i)(lane ^ distance), values));
  }
  return values;
}

// As integers, magnitudes order as they do as floats, with NaNs last. This compares their upper
// halves and their lower ones apart, so it takes the larger of two pairs of bf16.
HWY_INLINE Floats larger_halves(Floats one, Floats other) {
  return (Floats)_mm512_max_epu16((__m512i)one, (__m512i)other);
}

// From the largest magnitude of each channel, which bounds that channel's points.
HWY_INLINE float unit_of_tile(const bf16* (&pixels)[36], int words) {
  Floats peaks[max_integer_depth / 2 / lanes];
  Floats peak = splat(bf16(least_magnitude));
  for (int word = 0; word < words; word += lanes) {
    PARAPH_READ_IN_PLACE(pixels);
    Floats own = splat(0);
#pragma GCC unroll 36
    for (const bf16* pixel : pixels) {
      own = larger_halves(own, (Floats)((__v16su)load(as<float>(pixel) + word) & 0x7fff7fff));
    }
    peaks[word / lanes] = own;
    peak = larger_halves(peak, larger_halves(half_of(own, 0), half_of(own, 1)));
  }
  peak = across_lanes(peak, [](Floats one, Floats other) { return larger_halves(one, other); });

  // Shares of the peak can be squared whatever its size.
  const Floats per_peak = splat(1 / peak[0]);
  Floats squares = splat(0);
  for (int word = 0; word < words; word += lanes) {
    for (const int half : {0, 1}) {
      const Floats share = half_of(peaks[word / lanes], half) * per_peak;
      squares += share * share;
    }
  }
  squares = across_lanes(squares, [](Floats one, Floats other) { return one + other; });
  const float share_of_peak = std::max(1 / largest_integer, std::sqrt(squares[0]) / input_length);
  // In this order the unit overflows whenever a point may. An infinite point would round to zero.
  return (peak[0] / least_point_share) * (share_of_peak * least_point_share);
}

HWY_FLATTEN void to_integer_points(const Transform& given) {
  const Transform transform = given;
  const int words = transform.channels / 2;
  static constexpr bf16 zeros[max_integer_depth]{};
  const bf16* pixels[36];

  // A loop of its own, so that no transform waits for its unit.
  TileWalk<const bf16, 6> first_walk(transform, zeros);
  for (int tile = 0; tile < transform.tiles; ++tile) {
    first_walk.list_next(pixels);
    transform.units[tile] = unit_of_tile(pixels, words);
  }

  TileWalk<const bf16, 6> walk(transform, zeros);
  for (int tile = 0; tile < transform.tiles; ++tile) {
    walk.list_next(pixels);
    const Floats per_unit = splat(1 / transform.units[tile]);
    Word* to = transform.points + tile * transform.tile_stride;
    for (int word = 0; word < words; word += lanes, to += transform.strip_stride) {
      PARAPH_READ_IN_PLACE(pixels);
      sandwich<2>(
          six_points::input,
          [&](int half, int pixel) { return half_of(load(as<float>(pixels[pixel]) + word), half); },
          [&](int point, Floats first, Floats second) {
            store(to_integer_words(first, second, per_unit * point_shares[point]),
                  as<float>(to + point * transform.point_stride));
          });
    }
  }
}

void round_weights(int point, Word* matrix, int rows, int columns, int64_t stride) {
  for (int column = 0; column < columns; column += lanes) {
    const auto row_at = [&](int row) { return as<float>(matrix + row * stride + column); };
    Floats peak = splat(least_magnitude);
    for (int row = 0; row < rows; ++row) {
      peak = at_least(peak, (Floats)((__v16su)load(row_at(row)) & 0x7fffffff));
    }
    const Floats per_peak = 1 / peak;
    Floats squares = splat(0);
    for (int row = 0; row < rows; ++row) {
      const Floats share = load(row_at(row)) * per_peak;
      squares += share * share;
    }
    const Floats length = _mm512_maskz_sqrt_ps(first_lanes(lanes), at_least(splat(1), squares));
    const Floats unit = peak * length / weight_length;
    const Floats per_unit = 1 / unit;
    for (int row = 0; row < rows; row += 2) {
      store(to_integer_words(load(row_at(row)), load(row_at(row + 1)), per_unit), row_at(row / 2));
    }
    store(unit / point_shares[point], row_at(rows / 2));
  }
}

template <class Tables>
constexpr Winograd integer_convolution{Tables::output.size(),
                                       36,
                                       to_integer_points,
                                       to_points<Tables::weight, false>,
                                       to_outputs<Tables::output, bf16>,
                                       multiply_points<SumOver::channels, IntegerArithmetic>,
                                       round_weights};
