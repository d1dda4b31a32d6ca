#pragma once

#include "base/core/random.h"
#include "base/image/image.h"

namespace pathvg::pipeline {

/// Varies brightness, contrast and saturation, as the published recipe does.
void jitter_colour(image::Image& image, Random& random);

/// Scales each channel's optical density by a factor within `strength` of 1. That changes the stains' hue and depth,
/// as another laboratory would, and leaves glass white.
void jitter_stain(image::Image& image, double strength, Random& random);

}  // namespace pathvg::pipeline
