#pragma once

#include "pathvg/image/image.h"
#include "pathvg/infer/prediction.h"

namespace pathvg {

/// No larger than `long_side`.
Image shrunk(const Image& image, int long_side);

/// The image with the boxes and their ranks on it.
Image with_boxes(const Image& image, const std::vector<ScoredBox>& boxes);

/// The image in grey, coloured where `heat` (0 to 1, of the image's size) is high.
Image with_heat(const Image& image, const cv::Mat1f& heat);
/// Scaled so that the hottest cell is 1.
Image with_heat(const Image& image, const HeatMap& heat);

}  // namespace pathvg
