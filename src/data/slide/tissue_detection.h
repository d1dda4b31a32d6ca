#pragma once

#include "base/image/image.h"

namespace pathvg::slide {

/// Finds the tissue in a small picture of a slide: what differs from the slide's own glass by more than `contrast` out
/// of 255, and is no ink. Lone pieces and holes under `least_area` pixels are dropped and filled.
cv::Mat1b detect_tissue(const image::Image& overview, int contrast, double least_area);

}  // namespace pathvg::slide
