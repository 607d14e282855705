#pragma once

#include "models/data/corpus.h"
#include "models/training/study.h"

namespace paraph {

// The network that trains when none is named: ours for the kind of signatures `listed`, and a
// paper's where the recipe, the study or a number of `features` needs an embedding. Scans win where
// both kinds are there.
const Network& default_network(const Corpus& listed, std::string_view recipe_name,
                               const Study& study, int features);

}  // namespace paraph
