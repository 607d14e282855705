// One training step on a few random samples, with all that a comparison needs to see of it. It
// looks at what goes in and comes out, and never inside a fused op.
#pragma once

#include <fmt/core.h>

#include <map>

#include "engine/ops/cross_entropy.h"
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
    return decode<Real>(bytes, dtype);
  }
};

using Observation = std::map<std::string, Observed>;

inline Observation run_once(const std::map<std::string, Tensor>& wanted,
                            const VariantChoice& variants = {}) {
  Tensors outputs;
  for (const auto& [name, tensor] : wanted) outputs.push_back(tensor);
  Plan plan(outputs, variants);
  plan.run();
  Observation seen;
  size_t output = 0;
  for (const auto& [name, tensor] : wanted) {
    seen[name] = {tensor.shape(), tensor.dtype(), plan.read_bytes(output++)};
  }
  return seen;
}

// `loss` is the step's own or a rewriting of it.
//
// Forward and backward once, with no update. Gives "input", "dropout.N" (what each dropout makes of
// ones), "embeddings" and "logits" (head after head) where a loss reads them, "loss",
// "gradient.PARAMETER" and "after.RUNNING_STATISTIC".
inline Observation observe(TrainingStep& step, const Tensor& loss,
                           const VariantChoice& variants = {}) {
  std::map<std::string, Tensor> wanted{{"loss", loss}, {"input", step.input()}};

  int dropouts = 0;
  for (const Tensor& result : op_results(step.loss_graph())) {
    const Origin& origin = *result.origin();
    if (origin.op->name() != "dropout") continue;
    const Tensor ones = Tensor::leaf(result.device(), result.shape(), result.dtype());
    ones.write(std::vector<float>(ones.count(), 1));
    wanted[fmt::format("dropout.{}", dropouts++)] = call_op(origin.op, {ones, origin.inputs.at(1)});
  }

  int heads = 0;
  for (const Tensor& result : op_results(loss)) {
    const Origin& origin = *result.origin();
    if (dynamic_cast<const CrossEntropy*>(origin.op.get()) != nullptr) {
      for (; heads + 1 < std::ssize(origin.inputs); ++heads) {
        wanted[fmt::format("head.{}", heads)] = origin.inputs[heads];
      }
    } else if (dynamic_cast<const LossOp*>(origin.op.get()) != nullptr) {
      wanted["embeddings"] = origin.inputs.front();
    }
  }

  const Tensors derivatives = gradients(loss, step.parameters().trainable());
  auto derivative = derivatives.begin();
  for (const Parameter& parameter : step.parameters().all()) {
    if (parameter.is_trainable()) {
      wanted["gradient." + parameter.name] = *derivative++;
    } else {
      wanted["after." + parameter.name] = parameter.value;
    }
  }

  Observation seen = run_once(wanted, variants);
  for (int head = 0; head < heads; ++head) {
    const Observed one = seen.extract(fmt::format("head.{}", head)).mapped();
    Observed& all =
        seen.try_emplace("logits", Observed{{heads, one.shape[0]}, one.dtype}).first->second;
    all.bytes.insert(all.bytes.end(), one.bytes.begin(), one.bytes.end());
  }
  return seen;
}

// The same layers on little more than the smallest input that they take, of uneven size so that
// windows leave rows and columns over. Dear networks get few images. Those with a narrow layer get
// more, or one of its ReLUs would decide how exact a whole step is.
inline Network shrunk(Network network) {
  static const std::map<std::string_view, std::tuple<int, int, int>> sizes{
      {"twin-cnn", {29, 44, 4}},    {"osvnet", {1, 47, 10}},       {"tssn", {21, 28, 10}},
      {"signet", {68, 85, 4}},      {"idn-original", {32, 35, 2}}, {"idn-se", {32, 35, 2}},
      {"idn-esa", {48, 49, 2}},     {"idn", {48, 49, 2}},          {"trace-match", {45, 16, 5}},
      {"stroke-match", {29, 61, 4}}};
  std::tie(network.height, network.width, network.profile_images) = sizes.at(network.name);
  return network;
}

inline Network with_four_images(Network network) {
  network.profile_images = 4;
  return network;
}

// Takes the network's `profile_images`, which may be at most 11.
class ObservedStep {
 public:
  ObservedStep(const Network& network, const Recipe& recipe, const Backend& backend,
               uint64_t seed = 0, Feed::Residence residence = Feed::Residence::device_if_it_fits)
      : network_(network),
        recipe_(with_every_part_at_work(recipe)),
        options_(backend.plan),
        corpus_(random_samples(network, seed)),
        step_(verifier(), recipe_, backend, Samples::of(corpus_), batch(0), /*seed=*/7, residence) {
    leave_the_initial_values();
    step_.prepare(batch(0), 0, 0);
  }

  // Every pair of the images, unevenly weighted. Each step shows other images.
  Batch batch(int step) const {
    Batch batch;
    for (int first = 0; first < network_.profile_images; ++first) {
      const int image = (3 * first + step + 1) % corpus_images;
      batch.selection.placements.push_back(unwarped(image, network_.height, network_.width));
      for (int second = 0; second < first; ++second) {
        batch.pairs.push_back({first, second, (first + second) % 2, (first + second) / 18.0F});
      }
    }
    return batch;
  }

  const Recipe& recipe() const { return recipe_; }
  TrainingStep& step() { return step_; }
  Tensor loss() const { return options_.rewrite({step_.loss_graph()}).front(); }
  Observation observe() { return paraph::observe(step_, loss(), options_.variants); }

 private:
  static constexpr int corpus_images = 11;

  static Recipe with_every_part_at_work(Recipe recipe) {
    recipe.dropout = true;
    // Unit embeddings of noise are far apart, but never more than 2.
    if (recipe.unit_embeddings) recipe.pair_loss.margins.forged = 2;
    return recipe;
  }

  Verifier verifier() const {
    Verifier verifier = Verifier::of(network_, recipe_);
    verifier.standardization = {std::vector<float>(network_.width, 0),
                                std::vector<float>(network_.width, 1)};
    return verifier;
  }

  // Each has a brightness of its own, or an average over the image could not tell them apart.
  static Corpus random_samples(const Network& network, uint64_t seed) {
    Corpus corpus;
    Random random(seed);
    for (int image = 0; image < corpus_images; ++image) {
      for (int at = 0; at < network.height * network.width; ++at) {
        if (network.defining_recipe().preprocessing == Preprocessing::time_functions) {
          corpus.features.push_back(static_cast<float>(random.normal()));
        } else if (network.height == 1) {
          // Wide enough to bend osvnet's sigmoid, or its batch norm would cancel a bias's gradient.
          corpus.features.push_back(static_cast<float>(4 * random.normal()));
        } else {
          corpus.pixels.push_back(random.below(256 - 16 * image));
        }
      }
    }
    return corpus;
  }

  // Zeros and ones would hide mistakes. Some gains are negative, which makes a fused pool take the
  // minimum. A tower's last layer shrinks until forged pairs fall inside their margin.
  void leave_the_initial_values() {
    using Kind = Parameter::Kind;
    Random random(2);
    const Parameter* last_matrix = nullptr;
    for (const Parameter& parameter : step_.parameters().all()) {
      if (parameter.kind == Kind::matrix && parameter.name.starts_with("dense")) {
        last_matrix = &parameter;
      }
      if (parameter.kind == Kind::kernel || parameter.kind == Kind::matrix) continue;
      std::vector<float> values = parameter.value.read();
      for (float& value : values) {
        value += static_cast<float>(random.uniform(-0.01, 0.01));
        if (parameter.kind == Kind::gain) value *= static_cast<float>(random.uniform(-0.5, 1.5));
      }
      parameter.value.write(values);
    }
    if (last_matrix == nullptr || recipe_.unit_embeddings) return;
    std::vector<float> values = last_matrix->value.read();
    for (float& value : values) value /= network_.height == 1 ? 4 : 64;
    last_matrix->value.write(values);
  }

  const Network& network_;
  Recipe recipe_;
  PlanOptions options_;
  Corpus corpus_;
  TrainingStep step_;
};

}  // namespace paraph
