#pragma once

#include "models/data/grey_image.h"

namespace paraph {

// How much each pixel differs from the paper around it, towards the ink: 255 is black on white or
// white on black, and 0 is paper, grain included. Even and uneven light give the same result.
GreyImage remove_paper(const GreyImage& scan);

}  // namespace paraph
