#include "base/geometry/region.h"

#include <opencv2/imgproc.hpp>

#include <array>

#include "base/geometry/geometry.h"

namespace pathvg {

Shape Shape::polygon(std::vector<Ring> rings) {
  // Start from an inverted infinite box, so that the first point replaces it.
  Box box{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const auto& [x, y] : rings.at(0)) box = hull(box, {x, y, x, y});
  return {box, std::move(rings)};
}

Shape Shape::rectangle(const Box& box) {
  return {box, {{{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}}}};
}

bool Shape::contains(cv::Point2d point) const {
  if (point.x < box.x1 || point.x > box.x2 || point.y < box.y1 || point.y > box.y2) return false;
  const auto is_inside = [&](const Ring& ring) {
    return cv::pointPolygonTest(std::vector<cv::Point2f>(ring.begin(), ring.end()), point, false) >= 0;
  };
  return rings.empty() || (is_inside(rings[0]) && std::none_of(rings.begin() + 1, rings.end(), is_inside));
}

const char* name_of(Origin origin) { return std::array{"drawn", "hit", "inspect", "peek"}[static_cast<int>(origin)]; }

const char* name_of(Verdict verdict) { return std::array{"", "accepted", "rejected"}[static_cast<int>(verdict)]; }

}  // namespace pathvg
