#pragma once

#include "pathvg/core/box.h"

// Box arithmetic that is not part of the stable API.

namespace pathvg {

/// Scales a box about the origin.
Box scaled(const Box& box, double factor);
Box shifted(const Box& box, double x, double y);

/// The smallest box that contains both boxes.
Box hull(const Box& a, const Box& b);

}  // namespace pathvg
