// Knows a signature again under any name. Runs store these values, so they must never change.
#pragma once

#include <cstdint>
#include "models/data/corpus.h"

namespace paraph {

// Of a decoded scan's pixels and size, so it is the same in any lossless format.
uint64_t content_hash(const GreyImage& scan);

// Of a trace's points, so it is the same however its file was saved.
uint64_t content_hash_of_trace(const PenTrace& trace);

// Of a row of the corpus's features.
uint64_t content_hash_of_row(const Corpus& corpus, int64_t sample);

}  // namespace paraph
