#include "models/run/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "engine/safetensors.h"
#include "kernels/errors.h"
#include "models/data/files.h"
#include "models/nets/names.h"
#include "models/run/json_text.h"
#include "models/run/run_folder.h"

namespace paraph {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standardization, mean, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriterNames, train, validation, test)

namespace {

using nlohmann::json;

void expect_consistent(const Verifier& verifier) {
  const Network& network = *verifier.network;
  const auto& [mean, deviation] = verifier.standardization;
  const bool reads_scans = takes_scans(network.defining_recipe().preprocessing);
  const bool input_fits = !is_one_row(verifier.preprocessing)
                              ? network.height > 1 && verifier.width == network.width &&
                                    takes_scans(verifier.preprocessing) == reads_scans
                              : network.height == 1 && std::ssize(mean) == verifier.width &&
                                    std::ssize(deviation) == verifier.width;
  const bool head_fits = network.compare
                             ? verifier.head == Head::pairwise
                             : static_cast<bool>(network.match) == (verifier.head == Head::match);
  if (!input_fits || !head_fits) {
    throw InputError("its metadata does not fit its network");
  }
}

// A JSON list of whole numbers. For a large corpus, the JSON parser would be half of a verdict's
// time.
std::set<uint64_t> parse_hashes(std::string_view list) {
  std::set<uint64_t> hashes;
  constexpr std::string_view between = "[], \t\r\n";
  for (size_t at = 0; (at = list.find_first_not_of(between, at)) != std::string_view::npos;) {
    uint64_t hash = 0;
    const auto [end, error] = std::from_chars(list.data() + at, list.data() + list.size(), hash);
    if (error != std::errc{}) throw InputError("its metadata is damaged");
    hashes.insert(hashes.end(), hash);
    at = end - list.data();
  }
  return hashes;
}

Model model_from(Safetensors content) {
  const auto field = [&](const std::string& key) -> const std::string& {
    const auto found = content.metadata.find(key);
    if (found != content.metadata.end()) return found->second;
    throw InputError(fmt::format("not a Paraph model: its metadata has no '{}'", key));
  };
  if (const int format = json::parse(field("paraph_format")); format != model_format) {
    throw InputError(fmt::format("written in format {}, and this Paraph reads format {}: update it",
                                 format, model_format));
  }
  // Not within the braces below: g++ 12 would destroy it twice when a later field throws.
  Verifier verifier{&network_named(field("network")),
                    parse_preprocessing(field("preprocessing")),
                    json::parse(field("width")),
                    json::parse(field("unit_embeddings")),
                    choice_in(metric_names, field("distance"), "distance"),
                    choice_in(head_names, field("head"), "head"),
                    json::parse(field("standardization"))};
  Model model{.verifier = std::move(verifier),
              .weights = std::move(content.tensors),
              .thresholds = json::parse(field("thresholds")),
              .writers = json::parse(field("writers")),
              .seen = parse_hashes(field("seen")),
              .is_finished = json::parse(field("finished")),
              .calibrated_on_forgeries = json::parse(field("calibrated_on_forgeries"))};
  // The first models have none.
  if (content.metadata.contains("feature_names")) {
    json::parse(field("feature_names")).get_to(model.verifier.feature_names);
  }
  model.trained_elsewhere = content.metadata.contains("trained_elsewhere");
  expect_consistent(model.verifier);
  return model;
}

template <class Interpret>
Model read_model(const std::filesystem::path& run, Interpret interpret) {
  const std::filesystem::path file = is_directory(run) ? RunFiles(run).model : run;
  if (!exists(file) && has_record(RunFiles(run))) {
    throw InputError(fmt::format(
        "{}: stopped before its first validation; train it on with --resume", run.string()));
  }
  Safetensors content = read_safetensors(file);
  try {
    return naming_file(file, [&] { return interpret(std::move(content)); });
  } catch (const json::exception&) {
    throw InputError(fmt::format("{}: its metadata is damaged", file.string()));
  }
}

}  // namespace

std::vector<std::string> Model::caveats() const {
  std::vector<std::string> lines;
  if (!is_finished) lines.emplace_back("this model's training did not finish");
  if (!calibrated_on_forgeries) lines.emplace_back(no_forgeries_caveat);
  if (trained_elsewhere) lines.emplace_back(trained_elsewhere_caveat);
  if (verifier.head == Head::classifier) {
    lines.emplace_back("this model is a lone classifier: it ignores the references");
  }
  return lines;
}

float Model::threshold_for(int references) const {
  const auto remoteness = [&](const auto& entry) {
    return std::pair(std::abs(entry.first - references), -entry.first);
  };
  return std::ranges::min_element(thresholds, {}, remoteness)->second;
}

Parameters Model::parameters_on(const Backend& backend) const {
  Parameters parameters(backend.device, backend.precision, Parameters::Use::inference);
  verifier.declare(parameters);
  try {
    parameters.load(weights);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the model does not fit this version's {}, so train it again: {}",
                                 verifier.network->name, error.what()));
  }
  return parameters;
}

void save_model(const std::filesystem::path& file, const Model& model) {
  const Verifier& verifier = model.verifier;
  Safetensors content{model.weights,
                      {{"paraph_format", json_text(model_format)},
                       {"network", std::string(verifier.network->name)},
                       {"preprocessing", std::string(preprocessing_name(verifier.preprocessing))},
                       {"unit_embeddings", json_text(verifier.unit_embeddings)},
                       {"width", json_text(verifier.width)},
                       {"distance", name_in(metric_names, verifier.metric)},
                       {"head", name_in(head_names, verifier.head)},
                       {"standardization", json_text(verifier.standardization)},
                       {"thresholds", json_text(model.thresholds)},
                       {"writers", json_text(model.writers)},
                       {"finished", json_text(model.is_finished)},
                       {"calibrated_on_forgeries", json_text(model.calibrated_on_forgeries)},
                       {"feature_names", json_text(verifier.feature_names)},
                       {"seen", json_text(model.seen)}}};
  if (model.trained_elsewhere) content.metadata["trained_elsewhere"] = "true";
  write_safetensors(file, content);
}

Model load_model(const std::filesystem::path& run) {
  return read_model(run, [](Safetensors content) {
    Model model = model_from(std::move(content));
    if (!model.thresholds.empty()) return model;
    throw InputError(
        "it holds no threshold; calibrate one with `train DATA --out RUN --init FILE --steps 0`");
  });
}

Model load_initial_model(const std::filesystem::path& run) {
  return read_model(run, [](Safetensors content) {
    if (content.metadata.contains("paraph_format")) return model_from(std::move(content));
    return Model{.weights = std::move(content.tensors), .trained_elsewhere = true};
  });
}

}  // namespace paraph
