// The definition of local matching. Searching, one thread takes a cell of a side. Backward, one
// takes a cell of a sample and gathers its pulls in the order of the pairs, so it needs no atomics.
#include "kernels/device/for_each.cuh"
#include "kernels/local_match/local_match.h"

namespace paraph {
namespace {

template <class T>
PARAPH_HD const T* cell_of(const void* features, const MatchShape& shape, int sample, int cell) {
  return as<T>(features) + (sample * shape.cells() + cell) * shape.channels;
}

template <class T>
void search(const MatchSearch& op, const Context& context) {
  using Real = Wide<T>;
  const MatchShape shape = op.shape;
  for_each_index(context, shape.side_cells(), [=] PARAPH_HD(int64_t index) {
    const int side = static_cast<int>(index / shape.cells());
    const int cell = static_cast<int>(index % shape.cells());
    const T* own = cell_of<T>(op.features, shape, op.rows.own(side), cell);
    int winner = -1;
    Real lowest = 0;
    for (int move = 0; move < shape.moves(); ++move) {
      const int partner = shape.moved(cell, move, side % 2);
      if (partner < 0) continue;
      const T* other = cell_of<T>(op.features, shape, op.rows.other(side), partner);
      Real cost = shape.cost_of_move<Real>(move);
      for (int channel = 0; channel < shape.channels; ++channel) {
        cost += half_squared_gap<Real>(own[channel], other[channel]);
      }
      if (winner >= 0 && !(cost < lowest)) continue;
      winner = move;
      lowest = cost;
    }
    op.winners[index] = static_cast<uint8_t>(winner);
    as<Real>(op.costs)[index] = lowest;
  });
}

template <class T>
void mean(const MatchMean& op, const Context& context) {
  using Real = Wide<T>;
  const int cells = op.shape.cells();
  for_each_index(context, op.shape.pairs, [=] PARAPH_HD(int64_t pair) {
    Real distance = 0;
    for (int side = 2 * static_cast<int>(pair); side < 2 * pair + 2; ++side) {
      const T* ink = as<T>(op.ink) + op.rows.own(side) * cells;
      const Real* costs = as<Real>(op.costs) + side * cells;
      Real all_ink = 0;
      Real sum = 0;
      for (int cell = 0; cell < cells; ++cell) {
        all_ink += ink[cell];
        sum += ink[cell] * costs[cell];
      }
      as<Real>(op.shares)[side] = share_of_ink(all_ink);
      distance += sum * share_of_ink(all_ink);
    }
    as<Real>(op.distances)[pair] = distance;
  });
}

template <class T>
void backward(const MatchBackward& op, const Context& context) {
  using Real = Wide<T>;
  const MatchShape shape = op.shape;
  const int cells = shape.cells();
  Real* all_sums = as<Real>(context.workspace);
  for_each_index(context, int64_t{shape.samples} * cells, [=] PARAPH_HD(int64_t index) {
    const int sample = static_cast<int>(index / cells);
    const int cell = static_cast<int>(index % cells);
    const T* own = cell_of<T>(op.features, shape, sample, cell);
    Real* sums = all_sums + index * shape.channels;
    for (int channel = 0; channel < shape.channels; ++channel) sums[channel] = 0;
    for (int side = 0; side < 2 * shape.pairs; ++side) {
      if (op.rows.own(side) != sample) continue;
      for (int move = 0; move < shape.moves(); ++move) {
        const Real pull = op.mutual_pull<T>(side, cell, move);
        if (pull == 0) continue;
        const int partner = shape.moved(cell, move, side % 2);
        const T* other = cell_of<T>(op.features, shape, op.rows.other(side), partner);
        for (int channel = 0; channel < shape.channels; ++channel) {
          sums[channel] += pull * (own[channel] - other[channel]);
        }
      }
    }
    T* gradient = as<T>(op.dfeatures) + index * shape.channels;
    for (int channel = 0; channel < shape.channels; ++channel) gradient[channel] = T(sums[channel]);
  });
}

Variant<MatchBackward> backward_variant() {
  auto plain = plain_variant(backward<bf16>, backward<float>, backward<double>);
  plain.workspace_bytes = [](const MatchBackward& op, const DeviceInfo& /*device*/) {
    return op.shape.feature_count() * size_of(wide(op.dtype));
  };
  return plain;
}

const Registration registration{plain_variant(search<bf16>, search<float>, search<double>),
                                plain_variant(mean<bf16>, mean<float>, mean<double>),
                                backward_variant()};

}  // namespace
}  // namespace paraph
