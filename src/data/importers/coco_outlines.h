#pragma once

#include "base/core/json.h"
#include "base/geometry/region.h"

namespace pathvg::datasets {

/// The pieces of a COCO annotation's segmentation, which is a list of polygons or a run-length code. The largest comes
/// first. None if there is no outline.
std::vector<Shape> pieces_of_segmentation(const Json& segmentation);

}  // namespace pathvg::datasets
