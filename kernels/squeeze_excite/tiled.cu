// A block takes one image through every step, with barriers where there would be launches. Its
// second pass mostly reads from L2, so each tensor crosses memory about once, which bounds it.
#include "kernels/channel_gate/image_block.cuh"
#include "kernels/squeeze_excite/squeeze_excite.h"

namespace paraph {
namespace {

template <class T, class Kernel>
__global__ void __launch_bounds__(image_threads) image_kernel(Kernel op) {
  op.run(blockIdx.z, BlockImage<T>(op.shape), BlockSums());
}

template <class T, class Kernel>
void by_image(const Kernel& op, const Context& context) {
  launch(context, image_kernel<T, Kernel>, image_launch(op), op);
}

constexpr int weight_threads = 256;
constexpr int block_parameters = weight_threads / BlockSums::lanes_per_sum;

// A few lanes for each parameter, and blockIdx.y for the layer. Bound by the latency of its loads.
__global__ void __launch_bounds__(weight_threads) weights_kernel(SqueezeExciteBackwardWeights op) {
  const ExciteLayer layer = blockIdx.y == 0 ? op.reduce : op.expand;
  const int first = blockIdx.x * block_parameters;
  const int left = layer.parameters() - first;
  BlockSums()(
      left < block_parameters ? left : block_parameters, op.images,
      [&](int sum, int image) { return layer.term<float>(first + sum, image); },
      [&](int sum, float total) { layer.store(first + sum, total); });
}

void backward_weights(const SqueezeExciteBackwardWeights& op, const Context& context) {
  const int most = std::max(op.reduce.parameters(), op.expand.parameters());
  launch(context, weights_kernel, {dim3(ceil_div(most, block_parameters), 2), weight_threads}, op);
}

const Registration registration{
    image_variant<SqueezeExciteForward>(by_image<bf16>, by_image<float>),
    image_variant<SqueezeExciteBackwardData>(by_image<bf16>, by_image<float>),
    tiled_variant(backward_weights, backward_weights)};

}  // namespace
}  // namespace paraph
