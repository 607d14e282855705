// report.html: one page that shows how a run did and what its network sees. It needs no network
// connection and runs no script. docs/commands.md describes it.
#pragma once

#include <filesystem>

#include "models/evaluation/evaluate.h"

namespace paraph {

// Each replaces `page` in one step, and refuses with an InputError if that is not a report. The
// few samples that a report runs through the network run on the CPU.

// On the validation writers of the run that has just finished in that folder.
void write_training_report(const std::filesystem::path& page, const std::filesystem::path& run,
                           const Corpus& corpus, const Trial& validation);

// The main figures are for the forgeries of `against`, or for the other kind if there are none.
void write_evaluation_report(const std::filesystem::path& page, const EvaluationRequest& request,
                             const Evaluation& evaluation, Label against);

}  // namespace paraph
