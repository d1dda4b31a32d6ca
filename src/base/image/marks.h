#pragma once

#include "base/geometry/region.h"
#include "base/image/image.h"

namespace pathvg::image {

/// Outlines a box, with a dark edge that shows on any stain. The line's width suits the image and the box.
void draw_box(Image& image, const Box& box, const cv::Scalar& colour);

/// A copy of an image that shows `extent`, with boxes of the same coordinates outlined in green.
Image outlined(const Image& image, const Box& extent, const std::vector<Box>& boxes);

/// Draws an outline, or else a box. A point, and whatever is too small to have an outline, is a dot.
void draw_shape(Image& image, const Shape& shape, const cv::Scalar& colour);

}  // namespace pathvg::image
