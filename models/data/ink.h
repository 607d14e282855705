#pragma once

#include "models/data/grey_image.h"
#include "models/data/marks.h"

namespace paraph {

// The signature alone, at the scan's resolution and cropped to leave a border of one empty pixel:
// 255 is ink, however faint the pen, and 0 is paper or dust. A blank page is an InputError.
GreyImage extract_ink(const GreyImage& scan);

// Where in the scan that signature lies.
Box box_of_ink(const GreyImage& scan);

}  // namespace paraph
