// Soft dynamic time warping (Cuturi and Blondel 2017) between equally long sequences of vectors.
//
// Cell (i, j) of a pair's table stands for step i of the first sequence meeting step j of the
// second, and costs their squared distance. A path goes from (0, 0) to the last cell, by steps
// down, right or both. A cell's total is its cost plus a soft minimum of the totals that it can be
// reached from, so the last total is a soft minimum over all paths.
#pragma once

#include <cmath>

#include "kernels/variant.h"

namespace paraph {

struct Alignment {
  double softness;      // the soft minimum is -softness * log(sum of exp(-total / softness))
  double warp_penalty;  // for each move that advances only one of the sequences
};

// The total of a cell outside the table. It absorbs any cost, and unlike infinity it can be
// subtracted from itself.
constexpr float unreachable = 1e30F;

// A soft minimum, and its derivative by each of the three totals. Those sum to one.
template <class Real>
struct Arrival {
  Real total;
  Real from_diagonal;
  Real from_above;
  Real from_left;
};

template <class Real>
PARAPH_HD Arrival<Real> arrive(Real diagonal, Real above, Real left, Real softness, Real penalty) {
  above += penalty;
  left += penalty;
  const Real least = std::fmin(diagonal, std::fmin(above, left));
  const Real sharpness = 1 / softness;
  diagonal = std::exp((least - diagonal) * sharpness);
  above = std::exp((least - above) * sharpness);
  left = std::exp((least - left) * sharpness);
  const Real sum = diagonal + above + left;
  const Real share = 1 / sum;
  return {least - softness * std::log(sum), diagonal * share, above * share, left * share};
}

// The distance is the last total over the length. A soft minimum lies below the true one, so
// cutting it off at zero puts a sequence at exactly zero from itself. This is the factor.
template <class Real>
PARAPH_HD Real distance_per_total(Real total, int steps) {
  return total < 0 ? 0 : 1 / Real(steps);
}

struct SoftDtwShape {
  int samples;
  int steps;
  int channels;
  int pairs;

  PARAPH_HD int sequence_count() const { return steps * channels; }
  PARAPH_HD int64_t count() const { return int64_t{samples} * sequence_count(); }
  double cells() const { return 1.0 * pairs * steps * steps; }
};

// The two ends of one pair.
template <class T>
struct SequencePair {
  const T* first;
  const T* second;
};

struct SoftDtwInputs {
  const void* x;  // [samples][steps][channels]
  const int32_t* first_rows;
  const int32_t* second_rows;

  template <class T>
  PARAPH_HD SequencePair<T> pair(SoftDtwShape shape, int index) const {
    return {as<T>(x) + first_rows[index] * shape.sequence_count(),
            as<T>(x) + second_rows[index] * shape.sequence_count()};
  }
};

struct SoftDtwForward {
  static constexpr std::string_view name = "soft_dtw_forward";
  DType dtype;
  SoftDtwShape shape;
  Alignment alignment;
  SoftDtwInputs inputs;
  void* distances;  // [pairs], wide

  Cost cost() const {
    return {shape.cells() * (3 * shape.channels + 20), bytes_of(shape.count(), dtype)};
  }
};

// Fills each table again, so nothing is kept from the forward pass. The gradient then flows back
// from the last cell, and each cell shares out what reaches it as its Arrival says.
struct SoftDtwBackward {
  static constexpr std::string_view name = "soft_dtw_backward";
  DType dtype;
  SoftDtwShape shape;
  Alignment alignment;
  SoftDtwInputs inputs;
  const void* dy;  // [pairs], wide
  void* dx;

  Cost cost() const {
    return {shape.cells() * (8 * shape.channels + 30), bytes_of(2 * shape.count(), dtype)};
  }
};

// A block has a thread for each step, and holds a sequence and its gradient in shared memory.
constexpr int longest_sequence = 256;

}  // namespace paraph
