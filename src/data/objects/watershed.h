#pragma once

#include <opencv2/core.hpp>

namespace pathvg::objects {

/// Divides the foreground into objects, one for each peak of `depth`, and numbers them from 1. A peak that stands less
/// than `least_dip` above the pass to a higher one belongs to that one. Depths go from 1 to 255, and 0 is background.
cv::Mat1i separate_objects(const cv::Mat1b& depth, int least_dip);

}  // namespace pathvg::objects
