// A weight gradient has few entries and each sums over every pixel, so the pixels are split among
// blocks. Each split writes a whole gradient of its own, and a second kernel adds them in a fixed
// order, where atomics would give other bits on every run.
#pragma once

#include "kernels/conv/conv.h"

namespace paraph {

struct PartialSums {
  float* data;
  int splits;
  int filter_size;
  int count;  // of one split's sums
  int pitch;  // between splits: whole 16-byte vectors

  PartialSums(const ConvShape& shape, int split_count, void* workspace)
      : data(as<float>(workspace)),
        splits(split_count),
        filter_size(shape.taps() * shape.channels),
        count(static_cast<int>(shape.weight_count())),
        pitch(round_up(count, 4)) {}

  size_t bytes() const { return sizeof(float) * splits * pitch; }

  PARAPH_HD float* of_split(int split) const { return data + int64_t{split} * pitch; }

  // `entry` counts taps and channels.
  PARAPH_HD float& at(int split, int filter, int entry) const {
    return of_split(split)[filter * filter_size + entry];
  }
};

struct Stretch {
  int first;
  int count;
};

// One of `parts` runs of nearly equal length that together cover `total`.
PARAPH_HD inline Stretch stretch_of(int total, int part, int parts) {
  const int count = total / parts;
  const int longer = total % parts;
  return part < longer ? Stretch{part * (count + 1), count + 1}
                       : Stretch{part * count + longer, count};
}

void add_up(const PartialSums& partial, float* dweight, const Context& context);

}  // namespace paraph
