// The contrastive loss on the CPU. One thread goes through the pairs and adds each one's pull to
// both of its rows. Everything fits in L2, and more threads would need sums of their own.
#include "kernels/contrastive/contrastive.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "kernels/contrastive/simd.cpp"
#include "kernels/device/simd.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

template <class T>
void contrastive(const ContrastiveLoss& op, const Context& context) {
  const int width = op.shape.channels;
  const int pitch = round_up(width, lanes);
  auto* sums = as<float>(context.workspace);
  std::fill_n(sums, int64_t{op.shape.rows} * pitch, 0);

  double loss = 0;
  for (int index = 0; index < op.pair_count; ++index) {
    const Pair pair = op.pairs[index];
    const auto difference = [&](int column) {
      const T* values = as<T>(op.embeddings) + column;
      return hn::Sub(load(values + pair.first * width, width - column),
                     load(values + pair.second * width, width - column));
    };
    Floats squares = splat(0);
    for (int column = 0; column < width; column += lanes) {
      const Floats apart = difference(column);
      squares = hn::MulAdd(apart, apart, squares);
    }
    const PairTerm<float> term =
        contrastive_term(pair, hn::GetLane(hn::SumOfLanes(f32_tag, squares)), op.margins);
    loss += term.loss;
    if (term.pull == 0) continue;
    for (int column = 0; column < width; column += lanes) {
      const Floats pull = hn::Mul(splat(term.pull), difference(column));
      float* first = sums + int64_t{pair.first} * pitch + column;
      float* second = sums + int64_t{pair.second} * pitch + column;
      store(hn::Add(load(first), pull), first);
      store(hn::Sub(load(second), pull), second);
    }
  }

  *as<float>(op.loss) = static_cast<float>(loss);
  for (int64_t row = 0; row < op.shape.rows; ++row) {
    for (int column = 0; column < width; column += lanes) {
      store(load(sums + row * pitch + column), as<T>(op.gradient) + row * width + column,
            width - column);
    }
  }
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

size_t sums_bytes(const ContrastiveLoss& op, const DeviceInfo& /*device*/) {
  return sizeof(float) * op.shape.rows * round_up(op.shape.channels, most_lanes);
}

const Registration registration{PARAPH_SIMD_VARIANT(contrastive, sums_bytes)};

}  // namespace
}  // namespace paraph
#endif
