#pragma once

#include "pathvg/core/random.h"
#include "pathvg/data/image.h"

namespace pathvg {

// Both unmix the optical density into haematoxylin, eosin and DAB (Ruifrok and Johnston, 2001).

/// Varies each stain's strength and background (Tellez et al., 2018).
void jitter_stain(Image& image, Random& random);
/// Makes H&E look like immunohistochemistry: brown where it was blue, and pale blue where it was pink.
void restain_as_ihc(Image& image);

}  // namespace pathvg
