// The papers' studies are changes to a recipe, not programs of their own.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "models/nets/network.h"

namespace paraph {

struct Study {
  std::optional<Loss> loss;
  std::optional<Head> head;
  std::optional<Metric> distance;
  std::optional<Mining> mining;
  std::optional<double> margin;
  std::optional<bool> dropout;
  std::optional<UpdateRule> optimizer;
  std::optional<double> learning_rate;
  std::optional<int> batch;  // pairs or triplets; in a recipe that takes all pairs, writers
  std::optional<Budget> budget;
  std::optional<int> validations;
};

// Throws an InputError for a change that would have no effect or make no sense.
Recipe recipe_for(const Network& network, std::string_view recipe_name, const Study& study);
Recipe changed_by(const Study& study, const Network& network, Recipe recipe);

// Every setting of a recipe, by name.
std::map<std::string, std::string> settings_of(const Recipe& recipe);

}  // namespace paraph
