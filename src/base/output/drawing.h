#pragma once

#include "base/geometry/region.h"
#include "base/image/image.h"
#include "pathvg/infer/prediction.h"

namespace pathvg {

/// Scales the image down to at most `long_side` pixels. An image that already fits is returned without a copy.
image::Image shrunk(const image::Image& image, int long_side);

/// The image with the boxes on it. If there are several, but few enough to read, each is labelled with its confidence.
image::Image with_boxes(const image::Image& image, const std::vector<ScoredBox>& boxes);

/// The image with the shapes on it.
image::Image with_shapes(const image::Image& image, const std::vector<Shape>& shapes);

/// An outline of the public interface as a shape.
Shape shape_of(const Polygon& outline);

/// The image in grey, coloured where `heat` (0 to 1, of the image's size) is high.
image::Image with_heat(const image::Image& image, const cv::Mat1f& heat);
/// Draws a model's heat map over the image, scaled so that the most probable grid position is 1.
image::Image with_heat(const image::Image& image, const HeatMap& heat);

}  // namespace pathvg
