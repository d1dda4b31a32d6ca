#pragma once

#include "base/core/random.h"
#include "base/image/image.h"

namespace pathvg::outlining {

/// Makes an image look as if it were of another batch. Each stain's amount changes by up to about
/// `strength`.
void vary_stains(image::Image& image, double strength, Random& random);

/// Makes H&E look like immunohistochemistry: eosin fades, and DAB takes the place of haematoxylin by the share in
/// `positive`, which is from 0 to 1 for each pixel.
void restain_with_dab(image::Image& image, const cv::Mat1f& positive, Random& random);

/// Gives H&E the colours, depth and sharpness of some other laboratory's. `darker`, from 0 to 1, says where nuclei may
/// become hyperchromatic.
void restain_as_another_lab(image::Image& image, const cv::Mat1f& darker, Random& random);

}  // namespace pathvg::outlining
