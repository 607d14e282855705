#pragma once

#include "models/run/run_folder.h"
#include "models/training/train_run.h"

namespace paraph {

// The request that resumes the run with this record. All that the record holds comes from there,
// so that no change to a default or to a recipe reaches a run that has begun.
TrainRequest request_to_resume(const RunFiles& files, const RunRecord& record);

}  // namespace paraph
