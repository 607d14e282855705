#pragma once

#include "models/data/corpus.h"

namespace paraph {

// For a corpus whose samples have their hashes. Leaves no two samples equal and no writer without a
// genuine one, fills the writers' lists, and notes what it merged or dropped.
void drop_duplicates(Corpus& corpus);

}  // namespace paraph
