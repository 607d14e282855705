#pragma once

#include <filesystem>
#include <vector>

#include "models/training/study.h"

namespace paraph {

// The network that trains when none is named: ours for the kind of signatures in `data`, and a
// paper's where the recipe, the study or a number of `features` needs an embedding. Scans win where
// both kinds are there. Data that cannot be listed is an InputError.
const Network& default_network(const std::vector<std::filesystem::path>& data,
                               std::string_view recipe_name, const Study& study, int features);

}  // namespace paraph
