#include "models/training/default_network.h"

#include <algorithm>

#include "models/data/layouts.h"

namespace paraph {

const Network& default_network(const Corpus& listed, std::string_view recipe_name,
                               const Study& study, int features) {
  if (listed.preprocessing == Preprocessing::feature_table) return network_named("osvnet");

  const bool is_of_a_paper = recipe_name != "best";
  const bool changes_the_loss = study.loss || study.distance || study.mining || study.margin ||
                                study.head.value_or(Head::match) != Head::match;
  const bool needs_embedding = is_of_a_paper || changes_the_loss || features > 0;
  const auto is_scan = [](const Sample& sample) {
    return kind_by_name(sample.path) == FileKind::image;
  };
  if (std::ranges::none_of(listed.samples, is_scan)) {
    return network_named(needs_embedding ? "osvnet" : "trace-match");
  }
  if (!needs_embedding) return network_named("stroke-match");
  return network_named(recipe_name == "triplet" ? "signet" : "twin-cnn");
}

}  // namespace paraph
