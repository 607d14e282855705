#pragma once

#include <vector>

#include "models/data/marks.h"

namespace paraph {

// Leaves the signature's own marks: drops dust, punched holes, folds, boxes and the edges of the
// sheet. A page with no handwriting is an InputError.
void drop_strays(std::vector<Mark>& marks, const Box& page);

}  // namespace paraph
