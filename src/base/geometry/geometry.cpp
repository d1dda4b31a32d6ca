#include "base/geometry/geometry.h"

#include <cmath>

namespace pathvg {

Box scaled(const Box& box, double factor) {
  return {box.x1 * factor, box.y1 * factor, box.x2 * factor, box.y2 * factor};
}

Box shifted(const Box& box, double x, double y) { return {box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y}; }

Box hull(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

double longer_side(const Box& box) { return std::max(box.width(), box.height()); }

Box square_within(const Box& bounds, double x, double y, double side) {
  const double width = std::round(std::min(side, bounds.width()));
  const double height = std::round(std::min(side, bounds.height()));
  const double left = std::round(std::clamp(x - width / 2, bounds.x1, bounds.x2 - width));
  const double top = std::round(std::clamp(y - height / 2, bounds.y1, bounds.y2 - height));
  return {left, top, left + width, top + height};
}

Box square_within(const Box& bounds, const Box& around, double side) {
  return square_within(bounds, (around.x1 + around.x2) / 2, (around.y1 + around.y2) / 2, side);
}

}  // namespace pathvg
