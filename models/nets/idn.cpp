// The inverse discriminative network (IDN) and its attention variants. Each image goes through
// the same layers twice, as it is and inverted, and the inverse stream steers the plain one.
#include "engine/ops/attend.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/concat.h"
#include "engine/ops/global_average.h"
#include "engine/ops/invert.h"
#include "models/nets/attention.h"
#include "models/nets/idn_recipes.h"
#include "models/nets/named.h"
#include "models/nets/network.h"

namespace paraph {
namespace {

constexpr ConvWindow padded = square_window(3, 1, /*pad=*/1);
constexpr PoolWindow halving{2, 2, 2, 2};

struct Attention {
  bool original = false;
  bool se = false;
  bool esa = false;
};

// Two convolutions and a pool. The original attention stands between the convolutions.
Tensor block(Layers& layers, const std::string& name, Tensor x, int channels,
             const Tensor& guide = {}) {
  x = relu(layers.conv(name + ".conv1", x, channels, padded));
  if (guide) x = guided_attention(layers, name + ".attention", x, guide);
  x = relu(layers.conv(name + ".conv2", x, channels, padded));
  return layers.max_pool(name + ".pool", x, halving);
}

Tensors encode(Layers& layers, Tensor plain, Attention with) {
  Tensor inverse = named("invert", invert, plain);
  int number = 0;
  for (const int channels : {32, 64, 96, 128}) {  // to 57x110, 28x55, 14x27 and 7x13
    const std::string stage = "stage" + std::to_string(++number);
    inverse = block(layers, stage, inverse, channels);
    plain = block(layers, stage, plain, channels, with.original ? inverse : Tensor());
    if (with.se) {
      inverse = squeeze_excite(layers, stage + ".se", inverse);
      plain = squeeze_excite(layers, stage + ".se", plain);
    }
    if (with.esa) {
      const Tensor mask = spatial_mask(layers, stage + ".esa", inverse);
      plain = named(stage + ".attend", attend, plain, mask);
    }
  }
  return {plain, inverse};
}

Tensor head(Layers& layers, const std::string& name, const Tensor& reference, const Tensor& query) {
  Tensor x = named(name + ".concat", concat, reference, query);  // 7x13x256
  x = block(layers, name, x, 256);                               // 3x6x256
  x = named(name + ".average", global_average, x);
  return layers.dense(name + ".dense", x, 1);
}

Tensors compare(Layers& layers, const Tensors& reference, const Tensors& query) {
  enum Stream { plain, inverse };
  return {head(layers, "head1", reference[plain], query[plain]),
          head(layers, "head2", reference[inverse], query[plain]),
          head(layers, "head3", reference[plain], query[inverse])};
}

Network member(std::string_view name, Attention with) {
  return {.name = name,
          .height = 115,
          .width = 220,
          .profile_images = 64,
          .encode = [with](Layers& layers, Tensor x) { return encode(layers, std::move(x), with); },
          .recipes = {idn_best(), idn_paper},
          .compare = compare,
          .logit_weights = {0.4, 0.3, 0.3}};
}

}  // namespace

std::vector<Network> idn_family() {
  return {member("idn-original", {.original = true}), member("idn-se", {.se = true}),
          member("idn-esa", {.esa = true}), member("idn", {.se = true, .esa = true})};
}

}  // namespace paraph
