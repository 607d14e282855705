// Makes a batch from a corpus of bytes: picks each image, warps it and scales it.
#pragma once

#include "kernels/variant.h"

namespace paraph {

// Nodes along each side of the mesh that is laid evenly over an output image.
constexpr int mesh_nodes = 5;

struct Point {
  float y;
  float x;
};

// How to make one image of the batch. Each node says which point of the source it shows, and pixels
// between nodes interpolate. That gives any affine map exactly, and smooth bends besides.
struct Placement {
  int32_t image;
  float gain;  // multiplies each byte
  Point mesh[mesh_nodes][mesh_nodes];
};

PARAPH_HD inline float blend(float from, float to, float share) {
  return from + (to - from) * share;
}

// Which cell of the mesh a pixel lies in along one side, and how far across it.
struct MeshStep {
  int cell;
  float share;
};

PARAPH_HD inline MeshStep mesh_step(int pixel, int size) {
  const int span = size > 1 ? size - 1 : 1;
  const int scaled = pixel * (mesh_nodes - 1);
  const int cell = pixel < span ? scaled / span : mesh_nodes - 2;
  return {cell, static_cast<float>(scaled - cell * span) / static_cast<float>(span)};
}

PARAPH_HD inline Point blend(const Point& from, const Point& to, float share) {
  return {blend(from.y, to.y, share), blend(from.x, to.x, share)};
}

// Where a row of the output crosses one column of nodes.
PARAPH_HD inline Point row_node(const Placement& placement, MeshStep row, int node) {
  return blend(placement.mesh[row.cell][node], placement.mesh[row.cell + 1][node], row.share);
}

// Sampling is bilinear, and outside the source there is zero.
struct WarpBatch {
  static constexpr std::string_view name = "warp_batch";
  // A corpus is followed by this many readable bytes, so that a gather may load whole words.
  static constexpr int corpus_slack = 4;
  DType dtype;
  int images;
  int height;
  int width;
  const uint8_t* corpus;  // [any number][height][width]; this one may pass 2^31 values
  const Placement* placements;
  void* y;

  PARAPH_HD int64_t count() const { return int64_t{images} * height * width; }

  Cost cost() const {
    return {20.0 * count(), bytes_of(count(), dtype) + bytes_of(count(), DType::bytes)};
  }
};

}  // namespace paraph
