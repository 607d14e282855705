// One training step on a few random images, with all that a comparison needs to see of it.
//
// A ReLU's input or a pool's two best values can be so close to a tie that rounding decides. Either
// choice is right, but the gradients then differ by far more than rounding. So a step also shows
// its decisions, for a reference to take the same ones.
#pragma once

#include <fmt/core.h>

#include <map>

#include "engine/op.h"
#include "kernels/device/random.h"
#include "kernels/max_pool/max_pool.h"
#include "models/training/training_step.h"

namespace paraph {

struct Observed {
  Shape shape;
  DType dtype;
  std::vector<std::byte> bytes;

  template <class Real>
  std::vector<Real> values() const {
    if (dtype != DType::bytes) return decode<Real>(bytes, dtype);
    const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
    return {first, first + bytes.size()};
  }
};

// "loss", "input", "gradient.PARAMETER", "gradient.embeddings", "after.RUNNING_STATISTIC" and,
// counting each kind of layer from zero, "relu.N" (its output), "pool.N" (its winners) and
// "dropout.N" (its mask).
using Observation = std::map<std::string, Observed>;

// Names the layers of one pass in the order that they are met.
class LayerNames {
 public:
  std::string next(const std::string& kind) { return fmt::format("{}.{}", kind, met_[kind]++); }

 private:
  std::map<std::string, int> met_;
};

class ObservedStep {
 public:
  static constexpr int images = 4;

  ObservedStep(const Network& network, const Recipe& recipe, const Backend& backend,
               Feed::Residence residence = Feed::Residence::device_if_it_fits)
      : network_(network),
        options_(backend.plan),
        pixels_(random_pixels(network)),
        step_(Verifier::of(network, recipe), recipe, backend, {pixels_}, batch(0),
              /*seed=*/7, residence) {
    leave_the_initial_values();
    step_.prepare(batch(0), 0, 0);
  }

  // Every pair of the images, unevenly weighted. Each step shows other images.
  Batch batch(int step) const {
    Batch batch;
    for (int first = 0; first < images; ++first) {
      const int image = (3 * first + step + 1) % corpus_images;
      batch.selection.placements.push_back(unwarped(image, network_.height, network_.width));
      for (int second = 0; second < first; ++second) {
        batch.pairs.push_back({first, second, (first + second) % 2, (first + second) / 18.0F});
      }
    }
    return batch;
  }

  TrainingStep& step() { return step_; }

  // Forward and backward once, with no update.
  Observation observe() { return observe(options_.rewrite({step_.loss_graph()}).front()); }

  // `loss` is a rewriting of the step's loss graph.
  Observation observe(const Tensor& loss) {
    std::map<std::string, Tensor> wanted = decisions_of(loss);
    wanted.merge(dropout_masks());
    wanted.insert({{"loss", loss}, {"input", step_.input()}});
    const Parameters& parameters = step_.parameters();
    Tensors sources = parameters.trainable();
    sources.push_back(loss.origin()->inputs.at(0));
    const Tensors derivatives = gradients(loss, sources);
    wanted["gradient.embeddings"] = derivatives.back();
    auto derivative = derivatives.begin();
    for (const Parameter& parameter : parameters.all()) {
      if (parameter.is_trainable()) {
        wanted["gradient." + parameter.name] = *derivative++;
      } else {
        wanted["after." + parameter.name] = parameter.value;
      }
    }

    Tensors outputs;
    for (const auto& [name, tensor] : wanted) outputs.push_back(tensor);
    Plan plan(outputs, options_.variants);
    plan.run();
    Observation seen;
    size_t output = 0;
    for (const auto& [name, tensor] : wanted) {
      seen[name] = {tensor.shape(), tensor.dtype(), plan.read_bytes(output++)};
      if (!name.starts_with("pool.")) continue;
      // A dropout that is fused into a pool marks its winners, and the mask already shows that.
      for (std::byte& winner : seen[name].bytes) winner &= ~std::byte{dropped_bit};
    }
    return seen;
  }

 private:
  static constexpr int corpus_images = 7;

  static std::vector<uint8_t> random_pixels(const Network& network) {
    std::vector<uint8_t> pixels(size_t{corpus_images} * network.height * network.width);
    Random random(1);
    for (uint8_t& pixel : pixels) pixel = random.below(256);
    return pixels;
  }

  // Zeros and ones would hide mistakes. Some gains are negative, which makes a fused pool take the
  // minimum. The last layer shrinks until forged pairs fall inside their margin.
  void leave_the_initial_values() {
    using Kind = Parameter::Kind;
    Random random(2);
    const std::vector<Parameter>& all = step_.parameters().all();
    const Parameter& last_matrix = all.at(all.size() - 2);
    for (const Parameter& parameter : all) {
      const bool multiplies = parameter.kind == Kind::kernel || parameter.kind == Kind::matrix;
      if (multiplies && &parameter != &last_matrix) continue;
      std::vector<float> values = parameter.value.read();
      for (float& value : values) {
        value = multiplies ? value / 32 : value + static_cast<float>(random.uniform(-0.01, 0.01));
        if (parameter.kind == Kind::gain) value *= static_cast<float>(random.uniform(-0.5, 1.5));
      }
      parameter.value.write(values);
    }
  }

  static std::map<std::string, Tensor> decisions_of(const Tensor& loss) {
    std::map<std::string, Tensor> decisions;
    LayerNames names;
    for (const Tensor& result : op_results(loss)) {
      const std::string_view op = result.origin()->op->name();
      const Tensors& saved = result.origin()->traced.saved;
      if (op.ends_with("relu")) decisions[names.next("relu")] = result;
      if (op == "max_pool") decisions[names.next("pool")] = saved.at(0);
      if (op == "conv_block" || op == "norm_block") {
        decisions[names.next("relu")] = saved.at(0);
        if (saved.back().dtype() == DType::bytes) decisions[names.next("pool")] = saved.back();
      }
    }
    return decisions;
  }

  // What each dropout makes of ones.
  std::map<std::string, Tensor> dropout_masks() const {
    std::map<std::string, Tensor> masks;
    LayerNames names;
    for (const Tensor& result : op_results(step_.loss_graph())) {
      const Origin& origin = *result.origin();
      if (origin.op->name() != "dropout") continue;
      const Tensor ones = Tensor::leaf(result.device(), result.shape(), result.dtype());
      ones.write(std::vector<float>(ones.count(), 1));
      masks[names.next("dropout")] = call_op(origin.op, {ones, origin.inputs.at(1)});
    }
    return masks;
  }

  const Network& network_;
  PlanOptions options_;
  std::vector<uint8_t> pixels_;
  TrainingStep step_;
};

}  // namespace paraph
