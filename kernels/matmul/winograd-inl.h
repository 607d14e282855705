// The transforms of winograd.h. Like tiles-inl.h, this text is included once for each instruction
// set. A vector holds the channels of one pixel, so a transform is the same scalar formula in each
// lane.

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

template <DType Operand>
struct Tables;

// 16 multiplications in place of 36. Larger tiles would magnify the rounding of points to bf16.
template <>
struct Tables<DType::bf16> {
  static constexpr Table<4, 4> input{{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}};
  static constexpr Table<4, 3> weight{{{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}}};
  static constexpr Table<2, 4> output{{{1, 1, 1, 0}, {0, 1, -1, -1}}};
};

// 36 in place of 144.
template <>
struct Tables<DType::f32> {
  static constexpr Table<6, 6> input{{{4, 0, -5, 0, 1, 0},
                                      {0, -4, -4, 1, 1, 0},
                                      {0, 4, -4, -1, 1, 0},
                                      {0, -2, -1, 2, 1, 0},
                                      {0, 2, -1, -2, 1, 0},
                                      {0, 4, 0, -5, 0, 1}}};
  static constexpr Table<6, 3> weight{{{1. / 4, 0, 0},
                                       {-1. / 6, -1. / 6, -1. / 6},
                                       {-1. / 6, 1. / 6, -1. / 6},
                                       {1. / 24, 1. / 12, 1. / 6},
                                       {1. / 24, -1. / 12, 1. / 6},
                                       {0, 0, 1}}};
  static constexpr Table<4, 6> output{
      {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}};
};

constexpr auto input_table = Tables<operand>::input;
constexpr auto weight_table = Tables<operand>::weight;
constexpr auto output_table = Tables<operand>::output;
constexpr auto output_gradient_table = transposed(output_table);
constexpr auto weight_gradient_table = transposed(weight_table);
constexpr int tile_size = output_table.size();

// With a sanitizer's checks in every term, the unrolled transforms compile very slowly.
#ifdef __SANITIZE_ADDRESS__
#define PARAPH_UNROLL_TRANSFORM
#else
#define PARAPH_UNROLL_TRANSFORM _Pragma("GCC unroll 8")
#endif

// Unrolled on a constant table, zeros vanish and ones cost no multiplication. Adding to -0 vanishes
// too, so the ones go first.
template <size_t Size>
HWY_INLINE Floats combine(const std::array<float, Size>& factors, const Floats (&values)[Size]) {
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

// table * square * table', with both squares numbered row by row.
template <size_t Out, size_t In, class Read, class Write>
HWY_INLINE void sandwich(const Table<Out, In>& table, Read read, Write write) {
  Floats half_done[Out][In];
  PARAPH_UNROLL_TRANSFORM
  for (size_t x = 0; x < In; ++x) {
    Floats column[In];
    PARAPH_UNROLL_TRANSFORM
    for (size_t y = 0; y < In; ++y) column[y] = read(y * In + x);
    PARAPH_UNROLL_TRANSFORM
    for (size_t y = 0; y < Out; ++y) half_done[y][x] = combine(table[y], column);
  }
  PARAPH_UNROLL_TRANSFORM
  for (size_t y = 0; y < Out; ++y) {
    PARAPH_UNROLL_TRANSFORM
    for (size_t x = 0; x < Out; ++x) write(y * Out + x, combine(table[x], half_done[y]));
  }
}

// Goes through the tiles of a transform and lists where their pixels are, so that the loop over
// channels has no edge to look out for.
template <class T, int Size>
class TileWalk {
 public:
  using Pixels = T * [Size * Size];

  TileWalk(const Transform& transform, T* outside)
      : TileWalk(transform, transform.tiling.values, outside) {}

  // Through other `values` that are laid out like the tiling's.
  TileWalk(const Transform& transform, const void* values, T* outside)
      : tiling_(transform.tiling),
        outside_(outside),
        across_(transform.first_tile % tiling_.tiles_across),
        down_(transform.first_tile / tiling_.tiles_across % tiling_.tiles_down),
        image_(as<T>(const_cast<void*>(values)) + transform.first_channel +
               transform.first_tile / tiling_.tiles_across / tiling_.tiles_down *
                   tiling_.image_stride) {
    for (int pixel = 0; pixel < Size * Size; ++pixel) {
      offsets_[pixel] = pixel / Size * tiling_.row_stride + pixel % Size * tiling_.pixel_stride;
    }
  }

  HWY_INLINE void list_next(Pixels& pixels) {
    const int top = down_ * tile_size - tiling_.pad_y;
    const int left = across_ * tile_size - tiling_.pad_x;
    const int64_t corner = top * tiling_.row_stride + left * tiling_.pixel_stride;
    if (top >= 0 && left >= 0 && top + Size <= tiling_.height && left + Size <= tiling_.width) {
      for (int pixel = 0; pixel < Size * Size; ++pixel)
        pixels[pixel] = image_ + (corner + offsets_[pixel]);
    } else {
      for (int y = 0, pixel = 0; y < Size; ++y) {
        for (int x = 0; x < Size; ++x, ++pixel) {
          pixels[pixel] = is_within(top + y, tiling_.height) && is_within(left + x, tiling_.width)
                              ? image_ + (corner + offsets_[pixel])
                              : outside_;
        }
      }
    }
    if (++across_ < tiling_.tiles_across) return;
    across_ = 0;
    if (++down_ < tiling_.tiles_down) return;
    down_ = 0;
    image_ += tiling_.image_stride;
  }

 private:
  static bool is_within(unsigned position, unsigned size) { return position < size; }

  Tiling tiling_;
  T* outside_;
  int across_;
  int down_;
  T* image_;
  int64_t offsets_[Size * Size];  // from a tile's corner
};

// What the two halves of a word are, where words are pairs.
enum class Pairs { none, channels, tiles };

template <const auto& table, Pairs pairs, class T>
HWY_FLATTEN void to_points(const Transform transform) {
  constexpr int size = table[0].size();
  constexpr int channels_per_word = pairs == Pairs::channels ? 2 : 1;
  static constexpr T zeros[max_transform_channels]{};
  TileWalk<const T, size> walk(transform, zeros);
  const T* pixels[2][size * size];
  const int64_t vector_stride = transform.strip_stride > 0 ? transform.strip_stride : lanes;
  Word* points = transform.points;
  for (int tile = 0; tile < transform.tiles; ++tile, points += transform.tile_stride) {
    walk.list_next(pixels[0]);
    if constexpr (pairs == Pairs::tiles) {
      if (++tile < transform.tiles) {
        walk.list_next(pixels[1]);
      } else {
        std::fill_n(pixels[1], size * size, zeros);
      }
    }
    Word* to = points;
    for (int word = 0; word < transform.channels / channels_per_word;
         word += lanes, to += vector_stride) {
      const auto read = [&](int half, int pixel) {
        if constexpr (pairs == Pairs::channels) {
          return half_of(load(as<float>(pixels[0][pixel]) + word), half);
        } else {
          return load(pixels[half][pixel] + word);
        }
      };
      const auto write = [&](int point, Floats words) {
        store(words, as<float>(to + point * transform.point_stride));
      };
      if constexpr (pairs == Pairs::none) {
        sandwich(
            table, [&](int pixel) { return read(0, pixel); }, write);
      } else {
        Floats firsts[table.size() * table.size()];
        sandwich(
            table, [&](int pixel) { return read(0, pixel); },
            [&](int point, Floats values) { firsts[point] = values; });
        sandwich(
            table, [&](int pixel) { return read(1, pixel); },
            [&](int point, Floats values) { write(point, to_words(firsts[point], values)); });
      }
    }
  }
}

template <const auto& table, class T>
HWY_FLATTEN void from_points(const Transform transform) {
  constexpr int size = table.size();
  T discarded[max_transform_channels];
  TileWalk<T, size> walk(transform, discarded);
  T* pixels[size * size];
  const float* points = as<float>(transform.points);
  for (int tile = 0; tile < transform.tiles; ++tile, points += transform.tile_stride) {
    walk.list_next(pixels);
    for (int channel = 0; channel < transform.channels; channel += lanes) {
      const Floats bias = transform.bias != nullptr ? load(transform.bias + channel) : splat(0);
      const Floats floor = splat(transform.relu ? 0 : -INFINITY);
      sandwich(
          table, [&](int point) { return load(points + point * transform.point_stride + channel); },
          [&](int pixel, Floats values) {
            store(at_least(floor, values + bias), pixels[pixel] + channel);
          });
    }
  }
}

// Outside the image the activations are zeros, so nothing from there reaches the sums.
template <class T>
HWY_FLATTEN void to_masked_outputs(const Transform transform) {
  static constexpr T zeros[max_transform_channels]{};
  T discarded[max_transform_channels];
  TileWalk<const T, tile_size> activation_walk(transform, transform.mask.activation, zeros);
  TileWalk<T, tile_size> walk(transform, discarded);
  const T* activations[tile_size * tile_size];
  T* pixels[tile_size * tile_size];
  const float* points = as<float>(transform.points);
  for (int tile = 0; tile < transform.tiles; ++tile, points += transform.tile_stride) {
    activation_walk.list_next(activations);
    walk.list_next(pixels);
    for (int channel = 0; channel < transform.channels; channel += lanes) {
      Floats total = splat(-0.0F);
      sandwich(
          output_table,
          [&](int point) { return load(points + point * transform.point_stride + channel); },
          [&](int pixel, Floats values) {
            const Floats passed = where_positive(load(activations[pixel] + channel), values);
            store(passed, pixels[pixel] + channel);
            total = total + passed;
          });
      store(total + load(transform.mask.sums + channel), transform.mask.sums + channel);
    }
  }
}

template <const auto& table, Pairs wanted>
void to_points(const Transform& transform) {
  constexpr Pairs pairs = operand == DType::bf16 ? wanted : Pairs::none;
  if (transform.tiling.dtype == DType::bf16) return to_points<table, pairs, bf16>(transform);
  to_points<table, pairs, float>(transform);
}

void to_outputs(const Transform& transform) {
  const bool is_bf16 = transform.tiling.dtype == DType::bf16;
  if (transform.mask.activation != nullptr) {
    return is_bf16 ? to_masked_outputs<bf16>(transform) : to_masked_outputs<float>(transform);
  }
  if (is_bf16) return from_points<output_table, bf16>(transform);
  from_points<output_table, float>(transform);
}

void to_weight_gradients(const Transform& transform) {
  from_points<weight_gradient_table, float>(transform);
}
