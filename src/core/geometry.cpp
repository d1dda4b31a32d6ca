#include "pathvg/core/geometry.h"

namespace pathvg {

Box scaled(const Box& box, double factor) {
  return {box.x1 * factor, box.y1 * factor, box.x2 * factor, box.y2 * factor};
}

Box shifted(const Box& box, double x, double y) { return {box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y}; }

Box hull(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

}  // namespace pathvg
