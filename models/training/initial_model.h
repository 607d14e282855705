// A run may start from earlier weights: a model of Paraph's, or what PyTorch has made of one.
#pragma once

#include "models/data/split.h"
#include "models/run/model.h"
#include "models/training/study.h"

namespace paraph {

// The recipe and the study with which `verifier` stays what it is, unless `study` says otherwise.
std::string_view recipe_name_like(const Verifier& verifier);
Study study_keeping(const Verifier& verifier, const Recipe& recipe, Study study);

// Throws an InputError unless the weights fill `verifier` exactly.
void expect_fit(const Model& initial, const Verifier& verifier);

// Whatever `initial` has seen, `model` has.
void inherit_history(const Model& initial, Model& model);

// What the results of a run from `initial` owe to what that has seen, a line each.
std::vector<std::string> notes_on(const Model& initial, const Corpus& corpus, const Split& split);

}  // namespace paraph
