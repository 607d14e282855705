// Writes what Paraph computes as safetensors files, for the tests beside it to compare with
// PyTorch.
#include <fmt/core.h>

#include "engine/safetensors.h"
#include "kernels/errors.h"
#include "tests/models/training/observed_step.h"

namespace paraph {
namespace {

constexpr std::string_view usage =
    "usage: twin_dump FOLDER cpu|cuda bf16|f32|f64 step RECIPE fused|unfused\n"
    "         writes model.safetensors and step.safetensors\n"
    "       twin_dump FOLDER cpu|cuda bf16|f32|f64 optimizer sgd|rmsprop|adam|adamw\n"
    "         reads given.safetensors and writes updated.safetensors";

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

void dump_step(const std::filesystem::path& folder, const Backend& backend,
               std::string_view recipe_name) {
  const Network& network = network_named("twin-cnn");
  const Recipe& recipe = network.recipe(recipe_name);
  ObservedStep step(network, recipe, backend);
  write_safetensors(folder / "model.safetensors", {step.step().parameters().save()});

  Safetensors dump{.metadata = {{"unit_embeddings", fmt::format("{}", recipe.unit_embeddings)},
                                {"genuine_margin", fmt::format("{}", recipe.pair_loss.margins.genuine)},
                                {"forged_margin", fmt::format("{}", recipe.pair_loss.margins.forged)}}};
  for (const auto& [name, observed] : step.observe()) store(dump.tensors, name, observed);
  const std::vector<Pair> pairs = step.batch(0).pairs;
  std::vector<float> fields;
  for (const Pair& pair : pairs) {
    for (const int field : {pair.first, pair.second, pair.forged}) fields.push_back(field);
    fields.push_back(pair.weight);
  }
  dump.tensors["pairs"] = HostTensor::holding({static_cast<int>(pairs.size()), 4}, fields);
  write_safetensors(folder / "step.safetensors", dump);
}

// The file gives "weight", one of "rates" and one row of "gradients" a step, and the settings.
void dump_updates(const std::filesystem::path& folder, const Backend& backend, UpdateRule rule) {
  const Safetensors given = read_safetensors(folder / "given.safetensors");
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
  Safetensors dump;
  store(dump.tensors, "weight", {weight.shape(), weight.dtype(), weight.read_bytes()});
  write_safetensors(folder / "updated.safetensors", dump);
}

void dump(const std::vector<std::string_view>& words) {
  const bool is_step = words.size() == 6 && words[3] == "step";
  const bool is_optimizer = words.size() == 5 && words[3] == "optimizer";
  if (!is_step && !is_optimizer) throw InputError(std::string(usage));
  constexpr DType precisions[] = {DType::bf16, DType::f32, DType::f64};
  Backend backend{place_of(words[1], {"cpu", "cuda"}) == 0 ? cpu_device() : cuda_device(),
                  precisions[place_of(words[2], {"bf16", "f32", "f64"})]};
  if (is_step) {
    backend.plan.fuse = place_of(words[5], {"fused", "unfused"}) == 0;
    dump_step(words[0], backend, words[4]);
  } else {
    using enum UpdateRule;
    constexpr UpdateRule rules[] = {sgd, rmsprop, adam, adamw};
    dump_updates(words[0], backend, rules[place_of(words[4], {"sgd", "rmsprop", "adam", "adamw"})]);
  }
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  try {
    paraph::dump({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
