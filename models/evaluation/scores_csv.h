#pragma once

#include <filesystem>

#include "models/data/corpus.h"
#include "models/evaluation/protocol.h"

namespace paraph {

// One row a decision: writer,reference,query,label,distance. Several references are joined by '|'.
void write_scores_csv(const std::filesystem::path& path, const Corpus& corpus, const Trial& trial);

// One row a threshold: threshold,far,frr.
void write_roc_csv(const std::filesystem::path& path, const Trial& trial, Label forgeries);

}  // namespace paraph
