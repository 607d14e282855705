// Results as text and as report.html, for the commands that share them.
#pragma once

#include "models/evaluation/evaluate.h"
#include "models/evaluation/verify.h"
#include "models/training/train_run.h"

namespace paraph {

// Shows progress, notes and a line a validation.
TrainObserver training_display();

// In full against one kind of forgery, or with Label::genuine for genuine pairs alone.
void print_evaluation(const Evaluation& evaluation, const Protocol& protocol, Label against);
void print_verdicts(const Verification& verification);

// Each says where the page is. One that cannot be written is only a note: the results stand.
void report_training(const std::filesystem::path& run, const TrainResult& result);
void report_evaluation(const std::filesystem::path& page, const EvaluationRequest& request,
                       const Evaluation& evaluation, Label against);

}  // namespace paraph
