#pragma once

#include "pathvg/core/box.h"

// Box arithmetic that is not part of the stable API.

namespace pathvg {

/// Scales a box about the origin.
Box scaled(const Box& box, double factor);
Box shifted(const Box& box, double x, double y);

/// The smallest box that contains both boxes.
Box hull(const Box& a, const Box& b);

double longer_side(const Box& box);

/// A square of this side around a point, in whole pixels, moved and cut so that it lies within `bounds`.
Box square_within(const Box& bounds, double x, double y, double side);
/// The same around a box's centre.
Box square_within(const Box& bounds, const Box& around, double side);

}  // namespace pathvg
