// Writes what Paraph computes as safetensors files, for the tests beside it to compare with
// PyTorch.
#include <fmt/core.h>

#include "engine/ops/contrastive.h"
#include "engine/ops/cross_entropy.h"
#include "engine/ops/triplet.h"
#include "engine/safetensors.h"
#include "kernels/errors.h"
#include "models/nets/names.h"
#include "models/training/random_step.h"
#include "tests/models/training/observed_step.h"

namespace paraph {
namespace {

constexpr std::string_view usage =
    "usage: twin_dump FOLDER cpu|cuda bf16|f32|f64 WHAT, where WHAT is one of\n"
    "  step NETWORK small|full RECIPE fused|unfused SEED\n"
    "  random-step NETWORK\n"
    "      write model.safetensors and result.safetensors\n"
    "  loss\n"
    "  optimizer\n"
    "      read given.safetensors and write result.safetensors";

size_t place_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, word);
  if (found == choices.end()) throw InputError(fmt::format("'{}' is unknown\n{}", word, usage));
  return found - choices.begin();
}

// Our files hold only f32, so an f64 tensor is NAME, rounded, plus "NAME.rest".
void store(NamedTensors& tensors, const std::string& name, const Observed& observed) {
  std::vector<float> rounded = observed.values<float>();
  if (observed.dtype == DType::f64) {
    const auto* exact = as<double>(observed.bytes.data());
    std::vector<float> rest(rounded.size());
    for (size_t index = 0; index < rest.size(); ++index) {
      rest[index] = static_cast<float>(exact[index] - rounded[index]);
    }
    tensors[name + ".rest"] = HostTensor::holding(observed.shape, std::move(rest));
  }
  tensors[name] = HostTensor::holding(observed.shape, std::move(rounded));
}

Safetensors stored(const Observation& seen) {
  Safetensors dump;
  for (const auto& [name, observed] : seen) store(dump.tensors, name, observed);
  return dump;
}

void write_model(const std::filesystem::path& folder, TrainingStep& step) {
  write_safetensors(folder / "model.safetensors", {step.parameters().save()});
}

Safetensors dump_step(const std::filesystem::path& folder, const Backend& backend,
                      const Network& network, std::string_view recipe_name, uint64_t seed) {
  const Recipe& asked =
      recipe_name == "paper" ? network.defining_recipe() : network.recipe(recipe_name);
  ObservedStep step(network, asked, backend, seed);
  write_model(folder, step.step());
  Safetensors dump = stored(step.observe());

  const Recipe& recipe = step.recipe();
  const PairLossSettings& settings = recipe.pair_loss;
  dump.metadata = {{"unit_embeddings", fmt::format("{}", recipe.unit_embeddings)},
                   {"head", name_in(head_names, recipe.head)},
                   {"loss", name_in(loss_names, recipe.loss)},
                   {"distance", name_in(metric_names, settings.metric)},
                   {"mining", name_in(mining_names, settings.mining)},
                   {"squared", fmt::format("{}", settings.squared)},
                   {"genuine_margin", fmt::format("{}", settings.margins.genuine)},
                   {"forged_margin", fmt::format("{}", settings.margins.forged)}};
  const std::vector<Pair> pairs = step.batch(0).pairs;
  std::vector<float> fields;
  for (const Pair& pair : pairs) {
    for (const int field : {pair.first, pair.second, pair.forged}) fields.push_back(field);
    fields.push_back(pair.weight);
  }
  dump.tensors["pairs"] = HostTensor::holding({static_cast<int>(pairs.size()), 4}, fields);
  return dump;
}

// The step that the benchmarks time.
Safetensors dump_random_step(const std::filesystem::path& folder, const Backend& backend,
                             const Network& network) {
  RandomStep step(network, backend, /*images=*/6);
  step.prepare();
  write_model(folder, step.step());
  return stored(observe(step.step(), backend.plan.rewrite({step.step().loss_graph()}).front()));
}

// The file gives "pairs" and the settings, as dump_step writes them, and either "embeddings" or one
// row of "logits" for each of "logit_weights".
Safetensors dump_loss(const Safetensors& given, const Backend& backend) {
  const auto setting = [&](const std::string& name) { return given.metadata.at(name); };
  std::vector<Pair> list;
  const auto fields = given.tensors.at("pairs").values();
  for (size_t at = 0; at < fields.size(); at += 4) {
    const auto whole = [&](size_t field) { return static_cast<int>(fields[at + field]); };
    list.push_back({whole(0), whole(1), whole(2), fields[at + 3]});
  }
  const int count = static_cast<int>(list.size());
  const Tensor pairs = Tensor::of_structs<Pair>(backend.device, count);
  pairs.write_structs<Pair>(list);

  Tensors inputs;
  const auto add_input = [&](const Shape& shape, std::span<const float> values) {
    inputs.push_back(Tensor::leaf(backend.device, shape, backend.precision));
    inputs.back().write(values);
  };
  Tensor loss;
  if (const Loss kind = choice_in(loss_names, setting("loss"), "loss");
      kind == Loss::cross_entropy) {
    const auto weights = given.tensors.at("logit_weights").values();
    for (size_t head = 0; head < weights.size(); ++head) {
      add_input({count, 1}, given.tensors.at("logits").values().subspan(head * count, count));
    }
    loss = inverse_supervision_loss(inputs, {weights.begin(), weights.end()}, pairs);
  } else {
    add_input(given.tensors.at("embeddings").shape, given.tensors.at("embeddings").values());
    const PairLossSettings settings{
        {std::stod(setting("genuine_margin")), std::stod(setting("forged_margin"))},
        choice_in(metric_names, setting("distance"), "distance"),
        choice_in(mining_names, setting("mining"), "mining"),
        setting("squared") == "true"};
    loss = kind == Loss::triplet ? triplet_loss(inputs[0], pairs, settings)
                                 : contrastive_loss(inputs[0], pairs, settings);
  }
  std::map<std::string, Tensor> wanted{{"loss", loss}};
  for (const Tensor& gradient : gradients(loss, inputs)) {
    wanted.emplace(fmt::format("gradient.{}", wanted.size() - 1), gradient);
  }
  return stored(run_once(wanted));
}

// The file gives "weight", one of "rates" and one row of "gradients" a step, and the settings.
Safetensors dump_updates(const Safetensors& given, const Backend& backend) {
  const UpdateRule rule = choice_in(optimizer_names, given.metadata.at("rule"), "optimizer");
  const auto setting = [&](const std::string& name) { return std::stod(given.metadata.at(name)); };
  const HostTensor& start = given.tensors.at("weight");
  const Tensor weight = Tensor::weight(backend.device, start.shape, backend.precision);
  const Tensor gradient = Tensor::leaf(backend.device, start.shape, weight.dtype());
  weight.write(start.values());
  const Optimizer optimizer({weight}, {rule, setting("first_decay"), setting("second_decay"),
                                       setting("epsilon"), setting("weight_decay")});
  Plan plan({optimizer.update({gradient})});

  int64_t step = 0;
  for (const float rate : given.tensors.at("rates").values()) {
    gradient.write(
        given.tensors.at("gradients").values().subspan(step * weight.count(), weight.count()));
    optimizer.set_step(step++, rate);
    plan.run();
  }
  return stored({{"weight", {weight.shape(), weight.dtype(), weight.read_bytes()}}});
}

Safetensors dump(const std::vector<std::string>& words) {
  const auto is = [&](std::string_view what, size_t arguments) {
    return words.size() == 4 + arguments && words[3] == what;
  };
  if (words.size() < 4) throw InputError(std::string(usage));
  const std::filesystem::path folder = words[0];
  constexpr DType precisions[] = {DType::bf16, DType::f32, DType::f64};
  Backend backend{place_of(words[1], {"cpu", "cuda"}) == 0 ? cpu_device() : cuda_device(),
                  precisions[place_of(words[2], {"bf16", "f32", "f64"})]};
  if (is("step", 5)) {
    const auto resized = place_of(words[5], {"small", "full"}) == 0 ? shrunk : with_four_images;
    const Network network = resized(network_named(words[4]));
    backend.plan.fuse = place_of(words[7], {"fused", "unfused"}) == 0;
    return dump_step(folder, backend, network, words[6], std::stoul(words[8]));
  }
  if (is("random-step", 1)) {
    return dump_random_step(folder, backend, shrunk(network_named(words[4])));
  }
  if (is("loss", 0)) return dump_loss(read_safetensors(folder / "given.safetensors"), backend);
  if (!is("optimizer", 0)) throw InputError(std::string(usage));
  return dump_updates(read_safetensors(folder / "given.safetensors"), backend);
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  try {
    const paraph::Safetensors result = paraph::dump({argv + 1, argv + argc});
    paraph::write_safetensors(std::filesystem::path(argv[1]) / "result.safetensors", result);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
