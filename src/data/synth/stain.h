#pragma once

#include "base/image/image.h"

namespace pathvg::synth {

/// Makes H&E look like immunohistochemistry: brown where it was blue, and pale blue where it was pink. It unmixes the
/// optical density into haematoxylin, eosin and DAB (Ruifrok and Johnston, 2001).
void restain_as_ihc(image::Image& image);

}  // namespace pathvg::synth
