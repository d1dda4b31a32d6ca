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

Shape Shape::point(cv::Point2d place) {
  return {{place.x - 0.5, place.y - 0.5, place.x + 0.5, place.y + 0.5}, {}, Kind::point};
}

bool Shape::contains(cv::Point2d place) const {
  if (place.x < box.x1 || place.x > box.x2 || place.y < box.y1 || place.y > box.y2) return false;
  const auto is_inside = [&](const Ring& ring) {
    return cv::pointPolygonTest(std::vector<cv::Point2f>(ring.begin(), ring.end()), place, false) >= 0;
  };
  return rings.empty() || (is_inside(rings[0]) && std::none_of(rings.begin() + 1, rings.end(), is_inside));
}

double signed_area(const Ring& ring) {
  double twice = 0;
  for (size_t i = 2; i < ring.size(); ++i) twice += (ring[i - 1] - ring[0]).cross(ring[i] - ring[0]);
  return twice / 2;
}

double Shape::area() const {
  if (rings.empty()) return box.area();
  double sum = 0;
  for (const Ring& ring : rings) sum += (&ring == rings.data() ? 1 : -1) * std::abs(signed_area(ring));
  return sum;
}

cv::Point2d Shape::centroid() const {
  const cv::Point2d middle = centre_of(box);
  const double whole = area();
  if (rings.empty() || whole <= 0) return middle;
  cv::Point2d moment;
  for (const Ring& ring : rings) {
    const double sign = (&ring == rings.data()) == (signed_area(ring) > 0) ? 1 : -1;
    for (cv::Point2d from = ring.back() - middle; const cv::Point2d& corner : ring) {
      const cv::Point2d to = corner - middle;
      moment += sign * from.cross(to) * (from + to);
      from = to;
    }
  }
  return middle + moment / (6 * whole);
}

const char* name_of(Origin origin) { return std::array{"drawn", "hit", "inspect", "peek"}[static_cast<int>(origin)]; }

const char* name_of(Verdict verdict) { return std::array{"", "accepted", "rejected"}[static_cast<int>(verdict)]; }

}  // namespace pathvg
