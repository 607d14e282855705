// A picture of why scans were judged as they were.
#pragma once

#include "models/evaluation/verify.h"

namespace paraph {

// Writes a PNG with a row for each verdict: the query beside its nearest reference, with the
// strokes that found no match in colour. With no verdict it writes nothing. A model with no local
// matching, too many verdicts, or a file at `out` that is not an earlier explanation, is an
// InputError.
void write_explanation(const std::filesystem::path& out, const Model& model,
                       const std::vector<std::filesystem::path>& references,
                       const Verification& verification, const Backend& backend);

}  // namespace paraph
