#include "models/nets/attention.h"

#include <algorithm>

#include "engine/ops/add.h"
#include "engine/ops/attend.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/global_average.h"
#include "engine/ops/scale_channels.h"
#include "engine/ops/sigmoid.h"
#include "engine/ops/upsample.h"
#include "models/nets/named.h"

namespace paraph {
namespace {

constexpr int reduction = 4;
constexpr ConvWindow pointwise = square_window(1);
constexpr ConvWindow padded = square_window(3, 1, /*pad=*/1);

int height_of(const Tensor& x) { return x.shape()[1]; }
int width_of(const Tensor& x) { return x.shape()[2]; }
int channels_of(const Tensor& x) { return x.shape()[3]; }

}  // namespace

Tensor squeeze_excite(Layers& layers, const std::string& name, const Tensor& x) {
  Tensor gate = named(name + ".squeeze", global_average, x);
  gate = relu(layers.dense(name + ".reduce", gate, channels_of(x) / reduction));
  gate = sigmoid(layers.dense(name + ".expand", gate, channels_of(x)));
  return named(name + ".scale", scale_channels, x, gate);
}

Tensor spatial_mask(Layers& layers, const std::string& name, const Tensor& x) {
  const int few = channels_of(x) / reduction;
  const Tensor reduced = layers.conv(name + ".reduce", x, few, pointwise);

  Tensor view = layers.conv(name + ".shrink", reduced, few, square_window(3, /*stride=*/2));
  // Late maps are smaller than the window.
  const PoolWindow pool{std::min(7, height_of(view)), std::min(7, width_of(view)), 3, 3};
  view = layers.max_pool(name + ".pool", view, pool);
  view = relu(layers.conv(name + ".conv1", view, few, padded));
  view = relu(layers.conv(name + ".conv2", view, few, padded));
  view = layers.conv(name + ".conv3", view, few, padded);
  view = named(name + ".upsample", upsample, view, height_of(x), width_of(x), Upsampling::bilinear);

  view = named(name + ".sum", add, view, layers.conv(name + ".skip", reduced, few, pointwise));
  return sigmoid(layers.conv(name + ".expand", view, channels_of(x), pointwise));
}

Tensor guided_attention(Layers& layers, const std::string& name, const Tensor& x,
                        const Tensor& guide) {
  Tensor mask =
      named(name + ".upsample", upsample, guide, height_of(x), width_of(x), Upsampling::nearest);
  mask = sigmoid(layers.conv(name + ".mask", mask, channels_of(x), padded));
  const Tensor masked = named(name + ".attend", attend, x, mask);

  Tensor gate = named(name + ".squeeze", global_average, masked);
  gate = sigmoid(layers.dense(name + ".gate", gate, channels_of(x)));
  return named(name + ".scale", scale_channels, masked, gate);
}

}  // namespace paraph
