#pragma once

#include <vector>

#include "engine/plan.h"

namespace paraph {

// Each is a median over several steps.
struct Timing {
  // With no instrumentation, uploads included.
  double step_seconds = 0;
  // Of each launch of the plan, within a step.
  std::vector<double> launch_seconds;
  // What a pair of CUDA events adds to a launch. It has been taken out of `launch_seconds`.
  double event_seconds = 0;
};

// `prepare` uploads what changes from step to step.
Timing time_plan(Plan& plan, const Device::Work& prepare);

// Runs the launches one by one, each in an NVTX range named "LAYER KERNEL".
void run_in_ranges(Plan& plan);

double median(std::vector<double> values);

}  // namespace paraph
