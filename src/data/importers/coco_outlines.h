#pragma once

#include "base/core/json.h"
#include "base/geometry/region.h"

namespace pathvg::datasets {

/// The rings of a COCO annotation's segmentation, which is a list of polygons or a run-length code. Of an object in
/// several pieces it gives the largest. None if there is no outline.
std::vector<Ring> rings_of_segmentation(const Json& segmentation);

}  // namespace pathvg::datasets
