// The definition of soft DTW. A few threads each own one table, and fill it row by row for one pair
// after another.
#include <algorithm>

#include "kernels/soft_dtw/pair_gradients.cuh"

namespace paraph {
namespace {

int table_count(SoftDtwShape shape) { return std::min(shape.pairs, 32); }

// A table has a border above and to the left, at index -1.
template <class Real>
class Table {
 public:
  struct Cell {
    Real total;
    Real gradient;
  };

  PARAPH_HD static size_t cell_count(SoftDtwShape shape) {
    return size_t{1} * (shape.steps + 1) * (shape.steps + 1);
  }

  PARAPH_HD Table(void* workspace, int64_t index, SoftDtwShape shape, Alignment alignment)
      : cells_(static_cast<Cell*>(workspace) + index * cell_count(shape)),
        shape_(shape),
        alignment_(alignment) {}

  PARAPH_HD Cell& at(int i, int j) const { return cells_[(i + 1) * (shape_.steps + 1) + j + 1]; }

  PARAPH_HD Arrival<Real> arrival(int i, int j) const {
    return arrive<Real>(at(i - 1, j - 1).total, at(i - 1, j).total, at(i, j - 1).total,
                        alignment_.softness, alignment_.warp_penalty);
  }

  // Returns the last total.
  template <class T>
  PARAPH_HD Real fill(SequencePair<T> pair) const {
    const int channels = shape_.channels;
    for (int i = -1; i < shape_.steps; ++i) {
      for (int j = -1; j < shape_.steps; ++j) {
        if (i < 0 || j < 0) {
          at(i, j) = {i == j ? 0 : Real(unreachable), 0};
          continue;
        }
        Real cost = 0;
        for (int channel = 0; channel < channels; ++channel) {
          const Real gap = pair.first[i * channels + channel] - pair.second[j * channels + channel];
          cost += gap * gap;
        }
        at(i, j) = {cost + arrival(i, j).total, 0};
      }
    }
    return at(shape_.steps - 1, shape_.steps - 1).total;
  }

 private:
  Cell* cells_;
  SoftDtwShape shape_;
  Alignment alignment_;
};

template <class T>
void forward(const SoftDtwForward& op, const Context& context) {
  using Real = Wide<T>;
  const int tables = table_count(op.shape);
  void* workspace = context.workspace;
  for_each_index(context, tables, [=] PARAPH_HD(int64_t thread) {
    const Table<Real> table(workspace, thread, op.shape, op.alignment);
    for (int index = thread; index < op.shape.pairs; index += tables) {
      const SequencePair<T> pair = op.inputs.pair<T>(op.shape, index);
      const Real total = table.fill(pair);
      as<Real>(op.distances)[index] = total * distance_per_total(total, op.shape.steps);
    }
  });
}

template <class T>
PARAPH_HD void pair_backward(const SoftDtwBackward& op, int index, const Table<Wide<T>>& table,
                             Wide<T>* d_first, Wide<T>* d_second) {
  using Real = Wide<T>;
  const SequencePair<T> pair = op.inputs.pair<T>(op.shape, index);
  const int channels = op.shape.channels;
  const int last = op.shape.steps - 1;
  for (int at = 0; at < op.shape.sequence_count(); ++at) d_first[at] = d_second[at] = 0;
  const Real total = table.fill(pair);
  table.at(last, last).gradient =
      as<Real>(op.dy)[index] * distance_per_total(total, op.shape.steps);
  for (int i = last; i >= 0; --i) {
    for (int j = last; j >= 0; --j) {
      const Real gradient = table.at(i, j).gradient;
      const Arrival<Real> arrival = table.arrival(i, j);
      table.at(i - 1, j - 1).gradient += gradient * arrival.from_diagonal;
      table.at(i - 1, j).gradient += gradient * arrival.from_above;
      table.at(i, j - 1).gradient += gradient * arrival.from_left;
      for (int channel = 0; channel < channels; ++channel) {
        const Real gap = pair.first[i * channels + channel] - pair.second[j * channels + channel];
        d_first[i * channels + channel] += 2 * gradient * gap;
        d_second[j * channels + channel] -= 2 * gradient * gap;
      }
    }
  }
}

template <class T>
void backward(const SoftDtwBackward& op, const Context& context) {
  using Real = Wide<T>;
  const int tables = table_count(op.shape);
  Real* parts = as<Real>(context.workspace);
  void* after_parts = parts + pair_gradient_count(op.shape);
  for_each_index(context, tables, [=] PARAPH_HD(int64_t thread) {
    const Table<Real> table(after_parts, thread, op.shape, op.alignment);
    const int64_t size = op.shape.sequence_count();
    for (int index = thread; index < op.shape.pairs; index += tables) {
      pair_backward<T>(op, index, table, parts + 2 * size * index, parts + (2 * index + 1) * size);
    }
  });
  sum_pair_gradients<T>(op, parts, context);
}

template <class Kernel>
Variant<Kernel> with_tables(Variant<Kernel> variant) {
  variant.workspace_bytes = [](const Kernel& op, const DeviceInfo& /*device*/) {
    const size_t parts =
        std::is_same_v<Kernel, SoftDtwBackward> ? pair_gradient_count(op.shape) : 0;
    const size_t cells = table_count(op.shape) * Table<float>::cell_count(op.shape);
    return (parts + 2 * cells) * size_of(wide(op.dtype));
  };
  return variant;
}

const Registration registration{
    with_tables(plain_variant(forward<bf16>, forward<float>, forward<double>)),
    with_tables(plain_variant(backward<bf16>, backward<float>, backward<double>))};

}  // namespace
}  // namespace paraph
