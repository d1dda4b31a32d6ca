#pragma once

#include "base/core/random.h"
#include "base/image/image.h"

namespace pathvg::outlining {

/// Makes an image look as if another laboratory had stained and scanned it. Each stain's amount changes by up to about
/// `strength`.
void vary_stains(image::Image& image, double strength, Random& random);

/// Makes H&E look like immunohistochemistry: eosin fades, and DAB takes the place of haematoxylin by the share in
/// `positive`, which is from 0 to 1 for each pixel.
void restain_with_dab(image::Image& image, const cv::Mat1f& positive, Random& random);

}  // namespace pathvg::outlining
