#pragma once

#include <vector>

#include "models/data/trace.h"

namespace paraph {

// A width other than 47 or 100 is an InputError.
void check_pen_feature_count(int count);

// The first `count` of the global features in docs/traces.md, all finite. A trace too short to
// judge is an InputError that gives the cause alone.
std::vector<float> pen_features(const PenTrace& trace, int count);

}  // namespace paraph
