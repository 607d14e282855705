// What run.json says of a request, and how two such records differ.
#pragma once

#include "models/run/model.h"
#include "models/run/run_folder.h"
#include "models/training/train_request.h"

namespace paraph {

RunRecord record_of(const TrainRequest& request, const Backend& backend, ListingRules rules,
                    const Corpus& corpus, const Split& split, const std::optional<Model>& initial);

// Such as "seed was 0, not 1", or empty. A setting that is newer than the run has not changed.
std::string changes_between(const Settings& before, const Settings& now);

// Throws an InputError that names what has changed. Files may have moved.
void expect_same_run(const RunFiles& files, const RunRecord& before, const RunRecord& now);

}  // namespace paraph
