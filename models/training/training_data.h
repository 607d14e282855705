// The signatures that a request names, and who of their writers trains, validates and tests.
#pragma once

#include "models/training/train_request.h"

namespace paraph {

Corpus corpus_for(const TrainRequest& request, ListingRules rules, const Progress& progress);

// For a run that `continues`, too few training writers are no error: its record tells what changed.
Split split_for(const TrainRequest& request, const Corpus& corpus, bool continues);

}  // namespace paraph
