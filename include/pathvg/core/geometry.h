#pragma once

#include "pathvg/core/box.h"

// Box arithmetic that is not part of the stable API.

namespace pathvg {

/// About the origin.
Box scaled(const Box& box, double factor);
Box shifted(const Box& box, double x, double y);

/// The smallest box around both.
Box hull(const Box& a, const Box& b);

}  // namespace pathvg
