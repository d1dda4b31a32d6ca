#pragma once

#include "base/geometry/patch.h"

namespace pathvg {

/// A polygon for each part of the patch whose pixels hang together by their sides, the largest first. Parts and holes
/// under `least_area` are dropped and filled.
///
/// The rings join the middles of the pixels' outer edges, as marching squares does. So they are always valid, those of
/// two patches never overlap, and pixels_of gives the same pixels back.
std::vector<Shape> outlines_of(const Patch& patch, double least_area = 0);

}  // namespace pathvg
