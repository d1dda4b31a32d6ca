#include "pathvg/slide/outlines.h"

#include <opencv2/imgproc.hpp>

#include "outline_list.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"

namespace pathvg::slide {

bool Outline::contains(cv::Point2d point) const {
  if (point.x < box.x1 || point.x > box.x2 || point.y < box.y1 || point.y > box.y2) return false;
  const auto is_inside = [&](const std::vector<cv::Point2d>& ring) {
    return cv::pointPolygonTest(std::vector<cv::Point2f>(ring.begin(), ring.end()), point, false) >= 0;
  };
  return is_inside(rings[0]) && std::none_of(rings.begin() + 1, rings.end(), is_inside);
}

void OutlineList::add_polygon(Outline labels, std::vector<Ring> rings) {
  // Start from an inverted infinite box, so that the first point replaces it.
  labels.box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const Ring& ring : rings) {
    for (const auto& [x, y] : ring) {
      if (std::max(std::abs(x), std::abs(y)) > 1e7) refuse("[{}, {}] is no place on a slide", x, y);
    }
  }
  for (const auto& [x, y] : rings[0]) labels.box = hull(labels.box, {x, y, x, y});
  labels.rings = std::move(rings);
  outlines_.push_back(std::move(labels));
}

void OutlineList::add_points(const Outline& labels, const Ring& points) {
  const double half = box_size_ / 2;
  for (const auto& [x, y] : points) {
    if (box_size_ > 0) {
      add_polygon(labels, {{{x - half, y - half}, {x + half, y - half}, {x + half, y + half}, {x - half, y + half}}});
    } else {
      leave_out("points (--box_size gives them a box in import and score)");
    }
  }
}

std::vector<Outline> OutlineList::finish(const fs::path& path) {
  for (const auto& [what, count] : left_out_) log_warning("{}: left out {} {}", path.string(), count, what);
  return std::move(outlines_);
}

bool is_xml(const fs::path& path) { return ascii_lower(path.extension().string()) == ".xml"; }

std::vector<Outline> read_outlines(const fs::path& path, cv::Point origin, double box_size) {
  OutlineList list(box_size);
  is_xml(path) ? read_xml_outlines(path, list) : read_geojson_outlines(path, origin, list);
  return list.finish(path);
}

std::string text_of(const Outline& outline, const std::string& label) {
  if (label == "auto" && outline.prefers_class && !outline.classification.empty()) return outline.classification;
  for (const auto& [key, text] :
       {std::pair{"name", outline.name}, {"description", outline.description}, {"class", outline.classification}}) {
    if (!text.empty() && (label == "auto" || label == key)) return text;
  }
  return "";
}

}  // namespace pathvg::slide
