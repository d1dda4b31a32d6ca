#include "pathvg/core/box.h"

namespace pathvg {

Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

double iou(const Box& a, const Box& b) {
  const double shared = intersection(a, b).area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

Box clip(const Box& box, Size image) {
  const auto inside = [](double value, int limit) { return std::clamp<double>(value, 0, limit); };
  return {inside(box.x1, image.width), inside(box.y1, image.height), inside(box.x2, image.width),
          inside(box.y2, image.height)};
}

}  // namespace pathvg
