// Two tensors side by side along their last axis, and the way back.
#pragma once

#include "kernels/variant.h"

namespace paraph {

struct ConcatShape {
  int rows;
  int first_channels;
  int second_channels;

  PARAPH_HD int channels() const { return first_channels + second_channels; }
  PARAPH_HD int64_t count() const { return int64_t{rows} * channels(); }

  // Where a channel of a joined row lies in the two parts.
  template <class T>
  PARAPH_HD T* part_at(T* first, T* second, int row, int channel) const {
    return channel < first_channels
               ? first + int64_t{row} * first_channels + channel
               : second + int64_t{row} * second_channels + (channel - first_channels);
  }
};

struct ConcatForward {
  static constexpr std::string_view name = "concat_forward";
  DType dtype;
  ConcatShape shape;
  const void* first;
  const void* second;
  void* y;

  Cost cost() const { return {0, bytes_of(2 * shape.count(), dtype)}; }
};

struct ConcatBackward {
  static constexpr std::string_view name = "concat_backward";
  DType dtype;
  ConcatShape shape;
  const void* dy;
  void* dfirst;
  void* dsecond;

  Cost cost() const { return {0, bytes_of(2 * shape.count(), dtype)}; }
};

}  // namespace paraph
