// At least one case for each file in engine/ops/: the tests fail on a file that has none.
#include "engine/check/gradient_check.h"
#include "engine/ops/absolute_difference.h"
#include "engine/ops/add.h"
#include "engine/ops/attend.h"
#include "engine/ops/average_pool.h"
#include "engine/ops/batch_norm.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/concat.h"
#include "engine/ops/contrastive.h"
#include "engine/ops/conv.h"
#include "engine/ops/cross_entropy.h"
#include "engine/ops/dense.h"
#include "engine/ops/dropout.h"
#include "engine/ops/gather.h"
#include "engine/ops/global_average.h"
#include "engine/ops/invert.h"
#include "engine/ops/local_match.h"
#include "engine/ops/lrn.h"
#include "engine/ops/max_pool.h"
#include "engine/ops/scale_channels.h"
#include "engine/ops/sigmoid.h"
#include "engine/ops/soft_dtw.h"
#include "engine/ops/triplet.h"
#include "engine/ops/unit_length.h"
#include "engine/ops/upsample.h"

namespace paraph {
namespace {

Tensor convolved(CaseInputs& inputs, ConvWindow window, int filters) {
  const Tensor x = inputs.variable("x", {2, 6, 7, 2});
  return conv(x, inputs.variable("weight", {filters, window.height, window.width, 2}), window);
}

Tensor biased(CaseInputs& inputs, const Tensor& x) {
  return add_bias(x, inputs.variable("bias", {x.shape().back()}));
}

Tensor activated(CaseInputs& inputs) {
  return relu(biased(inputs, convolved(inputs, square_window(3, 1, 1), 6)));
}

// A convolution and its bias, which keep the shape of x.
Tensor next_layer(CaseInputs& inputs, const std::string& name, const Tensor& x) {
  const int channels = x.shape().back();
  const Tensor weight = inputs.variable(name + " weight", {channels, 1, 3, channels});
  const Tensor y = conv(x, weight, {1, 3, 1, 1, 0, 1});
  return add_bias(y, inputs.variable(name + " bias", {channels}));
}

// Gamma takes both signs, which a fused pool must tell apart.
Tensor normalized(CaseInputs& inputs, const Tensor& x) {
  const Shape channels{x.shape().back()};
  return batch_norm(x,
                    {inputs.variable("gamma", channels), inputs.variable("beta", channels),
                     inputs.constant(channels), inputs.constant(channels, 0.5, 2)},
                    true);
}

Tensor dropped(CaseInputs& inputs, const Tensor& x) {
  return dropout(x, 0.3, inputs.structs<RandomCounter>({{11, 3}}), 1);
}

// Every pair of six rows, some inside their margin and some outside.
Tensor all_pairs(CaseInputs& inputs) {
  std::vector<Pair> pairs;
  for (int first = 0; first < 6; ++first) {
    for (int second = 0; second < first; ++second) {
      pairs.push_back({first, second, (first + second) % 2, 0.25F * static_cast<float>(second)});
    }
  }
  return inputs.structs(pairs);
}

// A squeeze-and-excitation block's gate, for six channels.
Tensor excitation(CaseInputs& inputs, const Tensor& x) {
  const Tensor reduced = dense(global_average(x), inputs.variable("reduce", {3, 6}));
  const Tensor hidden = relu(add_bias(reduced, inputs.variable("reduce bias", {3})));
  return sigmoid(biased(inputs, dense(hidden, inputs.variable("expand", {6, 3}))));
}

// A case of either pair loss.
template <Tensor (*loss)(const Tensor&, const Tensor&, PairLossSettings)>
auto pair_loss_case(PairLossSettings settings) {
  return [settings](CaseInputs& inputs) {
    const Tensor embeddings = inputs.variable("embeddings", {6, 3});
    return loss(embeddings, all_pairs(inputs), settings);
  };
}

constexpr PoolWindow overlapping{3, 3, 2, 2};
constexpr PoolWindow halving{2, 2, 2, 2};
// With the usual alpha, a mistake among the neighbours would be too small to see.
constexpr LrnSettings strong_lrn{.alpha = 8};

}  // namespace

const std::vector<LayerCase>& layer_cases() {
  static const std::vector<LayerCase> cases{
      {"add", "a tensor read twice",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {3, 4});
         return add(add(x, inputs.variable("other", {3, 4})), relu(x));
       }},
      {"add", "two tensors read three times and twice",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {3, 4});
         const Tensor other = inputs.variable("other", {3, 4});
         return add(add(add(x, other), sigmoid(add(x, other))), relu(x));
       }},
      {"average_pool", "3x3 stride 2",
       [](CaseInputs& inputs) {
         return average_pool(inputs.variable("x", {2, 6, 7, 2}), overlapping);
       }},
      {"attend", "a given mask",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 2, 3, 4});
         return attend(x, inputs.variable("mask", x.shape()));
       }},
      {"attend", "a mask from logits",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 2, 3, 4});
         return attend(x, sigmoid(biased(inputs, inputs.variable("logits", x.shape()))));
       }},
      {"batch_norm", "images",
       [](CaseInputs& inputs) {
         return normalized(inputs, inputs.variable("x", {2, 3, 2, 4}));
       }},
      {"batch_norm", "rows",
       [](CaseInputs& inputs) {
         return normalized(inputs, inputs.variable("x", {5, 3}));
       }},
      {"bias_relu", "bias",
       [](CaseInputs& inputs) {
         return biased(inputs, inputs.variable("x", {4, 5}));
       }},
      {"bias_relu", "relu",
       [](CaseInputs& inputs) {
         return relu(inputs.variable("x", {4, 5}));
       }},
      {"bias_relu", "both",
       [](CaseInputs& inputs) {
         return relu(biased(inputs, inputs.variable("x", {4, 5})));
       }},
      {"concat", "3 and 2 channels",
       [](CaseInputs& inputs) {
         const Tensor first = inputs.variable("first", {2, 2, 3});
         return concat(first, inputs.variable("second", {2, 2, 2}));
       }},
      {"contrastive", "one margin", pair_loss_case<contrastive_loss>({{0, 1.4}})},
      {"contrastive", "two margins", pair_loss_case<contrastive_loss>({{1.1, 1.6}})},
      {"contrastive", "manhattan, hard",
       pair_loss_case<contrastive_loss>({{1, 3}, Metric::manhattan, Mining::hard})},
      {"contrastive", "minkowski, semi-hard",
       pair_loss_case<contrastive_loss>({{0, 1.6}, Metric::minkowski, Mining::semi_hard})},
      {"triplet", "all", pair_loss_case<triplet_loss>({{0, 0.4}})},
      {"triplet", "squared", pair_loss_case<triplet_loss>({.margins = {0, 0.5}, .squared = true})},
      {"triplet", "manhattan, semi-hard",
       pair_loss_case<triplet_loss>({{0, 1}, Metric::manhattan, Mining::semi_hard})},
      {"triplet", "minkowski, hard",
       pair_loss_case<triplet_loss>({{0, 0.4}, Metric::minkowski, Mining::hard})},
      {"cross_entropy", "one head",
       [](CaseInputs& inputs) {
         const Tensor logits = inputs.variable("logits", {15, 1}, -4, 4);
         return binary_cross_entropy(logits, all_pairs(inputs));
       }},
      {"cross_entropy", "inverse supervision",
       [](CaseInputs& inputs) {
         Tensors logits{inputs.variable("first", {15, 1}), inputs.variable("second", {15, 1}),
                        inputs.variable("third", {15, 1})};
         return inverse_supervision_loss(logits, {0.4, 0.3, 0.3}, all_pairs(inputs));
       }},
      {"absolute_difference", "rows",
       [](CaseInputs& inputs) {
         const Tensor left = inputs.variable("left", {4, 5});
         return absolute_difference(left, inputs.variable("right", {4, 5}));
       }},
      {"conv", "3x3 pad 2",
       [](CaseInputs& inputs) { return convolved(inputs, square_window(3, 1, 2), 3); }},
      {"conv", "2x3 stride 3x2 pad 0x1",
       [](CaseInputs& inputs) {
         return convolved(inputs, {2, 3, 3, 2, 0, 1}, 3);
       }},
      {"conv_bias_relu", "3x3 pad 1", activated},
      {"conv_bias_relu", "no relu",
       [](CaseInputs& inputs) { return biased(inputs, convolved(inputs, square_window(1), 3)); }},
      {"conv_bias_relu", "into two more",
       [](CaseInputs& inputs) {
         const Tensor second = relu(next_layer(inputs, "second", activated(inputs)));
         return next_layer(inputs, "third", second);
       }},
      {"conv_bias_relu", "into another and a sum",
       [](CaseInputs& inputs) {
         const Tensor x = activated(inputs);
         return add(x, next_layer(inputs, "second", x));
       }},
      {"conv_block", "pool",
       [](CaseInputs& inputs) { return max_pool(activated(inputs), overlapping); }},
      {"conv_block", "pool and dropout",
       [](CaseInputs& inputs) {
         return dropped(inputs, max_pool(activated(inputs), overlapping));
       }},
      {"conv_block", "LRN and pool",
       [](CaseInputs& inputs) {
         return max_pool(lrn(activated(inputs), strong_lrn), {1, 2, 1, 2});
       }},
      {"conv_block", "LRN, pool and dropout",
       [](CaseInputs& inputs) {
         return dropped(inputs, max_pool(lrn(activated(inputs), strong_lrn), overlapping));
       }},
      {"dense", "flattening images",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {3, 2, 2, 3});
         return dense(x, inputs.variable("weight", {5, 2, 2, 3}));
       }},
      {"dropout", "rate 0.3",
       [](CaseInputs& inputs) {
         return dropped(inputs, inputs.variable("x", {5, 7}));
       }},
      {"gather", "repeats, a row left out and padding",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {4, 2, 3});
         return gather_rows(x, inputs.structs<int32_t>({3, 0, 3, -1, 1, 3}));
       }},
      {"invert", "rows",
       [](CaseInputs& inputs) {
         return invert(inputs.variable("x", {4, 5}));
       }},
      {"local_match", "a sample in several pairs",
       [](CaseInputs& inputs) {
         const Tensor features = inputs.variable("features", {3, 3, 4, 4});
         return local_match(features, inputs.constant({3, 3, 4, 1}, 0, 1),
                            inputs.structs<int32_t>({0, 0, 1, 2}),
                            inputs.structs<int32_t>({1, 2, 0, 2}), {.reach = 1, .stiffness = 0.1});
       }},
      {"lrn", "size 5",
       [](CaseInputs& inputs) {
         return lrn(inputs.variable("x", {3, 8}), strong_lrn);
       }},
      {"global_average", "images",
       [](CaseInputs& inputs) {
         return global_average(inputs.variable("x", {2, 2, 3, 4}));
       }},
      {"max_pool", "3x3 stride 2",
       [](CaseInputs& inputs) {
         return max_pool(inputs.variable("x", {2, 6, 7, 2}), overlapping);
       }},
      {"max_pool", "1x2 stride 1x2",
       [](CaseInputs& inputs) {
         return max_pool(inputs.variable("x", {2, 1, 7, 3}), {1, 2, 1, 2});
       }},
      {"norm_block", "max pool",
       [](CaseInputs& inputs) {
         return max_pool(normalized(inputs, activated(inputs)), overlapping);
       }},
      {"norm_block", "max pool and dropout",
       [](CaseInputs& inputs) {
         return dropped(inputs, max_pool(normalized(inputs, activated(inputs)), overlapping));
       }},
      {"norm_block", "max pool and dropout, into a convolution",
       [](CaseInputs& inputs) {
         const Tensor x = max_pool(normalized(inputs, activated(inputs)), overlapping);
         return next_layer(inputs, "second", dropped(inputs, x));
       }},
      {"norm_block", "average pool and dropout",
       [](CaseInputs& inputs) {
         return dropped(inputs, average_pool(normalized(inputs, activated(inputs)), halving));
       }},
      {"sigmoid", "rows",
       [](CaseInputs& inputs) {
         return sigmoid(inputs.variable("x", {4, 5}, -4, 4));
       }},
      {"soft_dtw", "6 steps",
       [](CaseInputs& inputs) {
         return soft_dtw(inputs.variable("x", {4, 1, 6, 3}),
                         inputs.structs<int32_t>({0, 1, 2, 3, 3, 1}),
                         inputs.structs<int32_t>({1, 3, 0, 2, 0, 1}), {0.4, 0.2});
       }},
      {"scale_channels", "images",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 2, 3, 4});
         return scale_channels(x, inputs.variable("gate", {2, 4}));
       }},
      {"squeeze_excite", "images",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {3, 2, 2, 6});
         return scale_channels(x, excitation(inputs, x));
       }},
      {"scale_channels", "by another tensor's excitation",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {3, 2, 2, 6});
         return scale_channels(x, excitation(inputs, inputs.variable("other", x.shape())));
       }},
      {"stem", "with dropout",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 6, 8, 1});
         const Tensor y = conv(x, inputs.variable("weight", {4, 3, 3, 1}), square_window(3));
         return dropped(inputs, average_pool(normalized(inputs, relu(biased(inputs, y))), halving));
       }},
      {"stem", "max pool",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 11, 12, 1});
         const Tensor y = conv(x, inputs.variable("weight", {4, 3, 3, 1}), square_window(3, 2));
         return max_pool(normalized(inputs, relu(biased(inputs, y))), overlapping);
       }},
      {"unit_length", "rows",
       [](CaseInputs& inputs) {
         return unit_length(inputs.variable("x", {4, 5}));
       }},
      {"upsample", "and a sum",
       [](CaseInputs& inputs) {
         const Tensor x = inputs.variable("x", {2, 1, 3, 2});
         return add(upsample(x, 4, 7, Upsampling::bilinear),
                    inputs.variable("other", {2, 4, 7, 2}));
       }},
      {"upsample", "nearest, up and down",
       [](CaseInputs& inputs) {
         return upsample(inputs.variable("x", {2, 3, 7, 2}), 7, 3, Upsampling::nearest);
       }},
      {"upsample", "bilinear, up and down",
       [](CaseInputs& inputs) {
         return upsample(inputs.variable("x", {2, 3, 7, 2}), 11, 3, Upsampling::bilinear);
       }},
  };
  return cases;
}

}  // namespace paraph
