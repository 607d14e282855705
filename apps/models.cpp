#include <fmt/format.h>

#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "engine/summary.h"
#include "models/training/random_step.h"

namespace paraph {
namespace {

json describe(const Network& network) {
  Parameters parameters(cpu_device(), DType::f32);
  const Tensors outputs = Verifier::of(network, network.defining_recipe()).declare(parameters);
  json layers = json::array();
  for (const LayerSummary& layer : summarize(outputs, parameters)) {
    layers.push_back({{"name", layer.name},
                      {"ops", layer.ops},
                      {"output", layer.output},
                      {"parameters", layer.parameters}});
  }
  json recipes = json::array();
  for (const Recipe& recipe : network.recipes) recipes.push_back(recipe.name);
  return {{"name", network.name},
          {"parameters", parameters.trainable_count()},
          {"input", {network.height, network.width, 1}},
          {"recipes", recipes},
          {"layers", layers}};
}

void print_table(const json& model) {
  const auto text = [](const json& value) { return value.get<std::string>(); };
  fmt::print("{}: input {}, {} trainable parameters\n", text(model["name"]),
             text_of(model["input"].get<Shape>()), model["parameters"].get<int64_t>());
  for (const json& layer : model["layers"]) {
    const std::vector<std::string> ops = layer["ops"];
    fmt::print("  {:<28}{:<28}{:<12}{:>10}\n", text(layer["name"]),
               fmt::to_string(fmt::join(ops, ", ")), text_of(layer["output"].get<Shape>()),
               layer["parameters"].get<int64_t>());
  }
}

class Models {
 public:
  explicit Models(CLI::App& app) : backend_(app) {
    app.description("List the networks, with their layers, shapes and parameters");
    app.add_option("--plan", planned_, "List the launches of one training step of this network")
        ->type_name("NAME");
    add_json_flag(app, as_json_);
    app.get_option("--plan")->excludes("--json");
  }

  Exit run() const {
    if (!planned_.empty()) {
      const Network& network = network_named(planned_);
      RandomStep step(network, backend_.backend(), network.profile_images);
      fmt::print("{}{} launches on an arena of {} MB, for {} images\n", step.plan().listing(),
                 step.plan().launches().size(), step.plan().arena_bytes() >> 20,
                 network.profile_images);
      return Exit::done;
    }
    json models = json::array();
    for (const Network& network : networks()) models.push_back(describe(network));
    if (as_json_) {
      print_json({{"models", models}});
    } else {
      std::for_each(models.begin(), models.end(), print_table);
    }
    return Exit::done;
  }

 private:
  BackendFlags backend_;
  std::string planned_;
  bool as_json_ = false;
};

}  // namespace

Action models_command(CLI::App& app) { return action_of<Models>(app); }

}  // namespace paraph
