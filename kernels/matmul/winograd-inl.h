// The transforms of winograd.h. Like tiles-inl.h, this text is included once for each instruction
// set. A vector holds the channels of one pixel, so a transform is the same scalar formula in each
// lane.

#include "kernels/device/simd_assembly.h"
#include "kernels/matmul/sandwich-inl.h"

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
    const int top = down_ * tiling_.tile_size - tiling_.pad_y;
    const int left = across_ * tiling_.tile_size - tiling_.pad_x;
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

template <const auto& table, bool pairs_tiles, class T>
HWY_FLATTEN void to_points(const Transform transform) {
  constexpr int size = table[0].size();
  static constexpr T zeros[max_transform_channels]{};
  TileWalk<const T, size> walk(transform, zeros);
  const T* pixels[2][size * size];
  const int64_t vector_stride = transform.strip_stride > 0 ? transform.strip_stride : lanes;
  Word* points = transform.points;
  for (int tile = 0; tile < transform.tiles; ++tile, points += transform.tile_stride) {
    walk.list_next(pixels[0]);
    if constexpr (pairs_tiles) {
      if (++tile < transform.tiles) {
        walk.list_next(pixels[1]);
      } else {
        std::fill_n(pixels[1], size * size, zeros);
      }
    }
    Word* to = points;
    for (int channel = 0; channel < transform.channels; channel += lanes, to += vector_stride) {
      PARAPH_READ_IN_PLACE(pixels);
      const auto read = [&](int half, int pixel) { return load(pixels[half][pixel] + channel); };
      const auto write = [&](int point, Floats words) {
        store(words, as<float>(to + point * transform.point_stride));
      };
      if constexpr (pairs_tiles) {
        sandwich<2>(table, read, [&](int point, Floats first, Floats second) {
          write(point, to_words(first, second));
        });
      } else {
        sandwich(table, read, write);
      }
    }
  }
}

HWY_INLINE Floats unit_of(const Transform& transform, int tile) {
  return splat(transform.units != nullptr ? transform.units[tile] : 1);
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
    const Floats unit = unit_of(transform, tile);
    for (int channel = 0; channel < transform.channels; channel += lanes) {
      PARAPH_READ_IN_PLACE(pixels);
      const Floats bias = transform.bias != nullptr ? load(transform.bias + channel) : splat(0);
      const Floats floor = splat(transform.relu ? 0 : -INFINITY);
      sandwich(
          table,
          [&](int /*square*/, int point) {
            return load(points + point * transform.point_stride + channel);
          },
          [&](int pixel, Floats values) {
            store(at_least(floor, values * unit + bias), pixels[pixel] + channel);
          });
    }
  }
}

// Outside the image the activations are zeros, so nothing from there reaches the sums.
template <const auto& table, class T>
HWY_FLATTEN void to_masked_outputs(const Transform transform) {
  constexpr int tile_size = table.size();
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
    const Floats unit = unit_of(transform, tile);
    for (int channel = 0; channel < transform.channels; channel += lanes) {
      PARAPH_READ_IN_PLACE(activations);
      PARAPH_READ_IN_PLACE(pixels);
      Floats total = splat(-0.0F);
      sandwich(
          table,
          [&](int /*square*/, int point) {
            return load(points + point * transform.point_stride + channel);
          },
          [&](int pixel, Floats values) {
            const Floats passed = where_positive(load(activations[pixel] + channel), values * unit);
            store(passed, pixels[pixel] + channel);
            total = total + passed;
          });
      store(total + load(transform.mask.sums + channel), transform.mask.sums + channel);
    }
  }
}

template <const auto& table, bool pairs_tiles>
void to_points(const Transform& transform) {
  if (transform.tiling.dtype == DType::bf16) return to_points<table, pairs_tiles, bf16>(transform);
  to_points<table, pairs_tiles, float>(transform);
}

template <const auto& table, class T>
void to_outputs(const Transform& transform) {
  if (transform.mask.activation != nullptr) return to_masked_outputs<table, T>(transform);
  from_points<table, T>(transform);
}

template <const auto& table>
void to_outputs(const Transform& transform) {
  if (transform.tiling.dtype == DType::bf16) return to_outputs<table, bf16>(transform);
  to_outputs<table, float>(transform);
}

template <const auto& table>
void to_weight_gradients(const Transform& transform) {
  from_points<table, float>(transform);
}
