// The definition of the contrastive loss. One thread a pair finds its term. Then one thread a row
// gathers from the pairs that name it, in the list's order, so no atomics are needed.
#include "kernels/contrastive/contrastive.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

template <class T>
void contrastive(const ContrastiveLoss& op, const Context& context) {
  using Real = Wide<T>;
  const int width = op.shape.channels;
  const T* embeddings = as<T>(op.embeddings);
  auto* terms = as<PairTerm<Real>>(context.workspace);
  auto* sums = reinterpret_cast<Real*>(terms + op.pair_count);

  for_each_index(context, op.pair_count, [=] PARAPH_HD(int64_t index) {
    const Pair pair = op.pairs[index];
    Real squares = 0;
    for (int column = 0; column < width; ++column) {
      const Real difference =
          embeddings[pair.first * width + column] - embeddings[pair.second * width + column];
      squares += difference * difference;
    }
    terms[index] = contrastive_term(pair, squares, op.margins);
  });

  for_each_index(context, op.shape.rows, [=] PARAPH_HD(int64_t row) {
    const T* own = embeddings + row * width;
    Real* sum = sums + row * width;
    for (int column = 0; column < width; ++column) sum[column] = 0;
    for (int index = 0; index < op.pair_count; ++index) {
      const Pair pair = op.pairs[index];
      if (pair.first != row && pair.second != row) continue;
      const T* other = embeddings + (pair.first == row ? pair.second : pair.first) * width;
      for (int column = 0; column < width; ++column) {
        sum[column] += terms[index].pull * (own[column] - other[column]);
      }
    }
    T* gradient = as<T>(op.gradient) + row * width;
    for (int column = 0; column < width; ++column) gradient[column] = T(sum[column]);
  });

  for_each_index(context, 1, [=] PARAPH_HD(int64_t /*index*/) {
    double loss = 0;
    for (int index = 0; index < op.pair_count; ++index) loss += terms[index].loss;
    *as<Real>(op.loss) = Real(loss);
  });
}

const Registration registration{Variant<ContrastiveLoss>{
    .name = "plain",
    .rung = Rung::plain,
    .workspace_bytes =
        [](const ContrastiveLoss& op, const DeviceInfo& /*device*/) {
          return (2 * op.pair_count + op.shape.count()) * size_of(wide(op.dtype));
        },
    .run = by_dtype(contrastive<bf16>, contrastive<float>, contrastive<double>)}};

}  // namespace
}  // namespace paraph
