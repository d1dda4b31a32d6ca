#include "data/regions/outlines.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/box_index.h"
#include "base/geometry/geometry.h"
#include "data/regions/outline_list.h"

namespace pathvg::regions {

bool Outline::is_ignored() const {
  constexpr std::array words{"ignore", "ignored", "exclude", "excluded", "exclusion"};
  const std::string word = letters_and_digits(classification.empty() ? name : classification);
  // QuPath leaves every class that ends in a star out of its measurements. Its own Region* marks what to analyse.
  return std::ranges::count(words, word) > 0 || (classification.ends_with('*') && word != "region");
}

void OutlineList::make_holes(size_t first, const std::function<bool(const Outline&)>& is_hole) {
  const auto drawn = std::ranges::stable_partition(std::span(outlines_).subspan(first), std::not_fn(is_hole));
  const std::vector<Outline> holes(drawn.begin(), drawn.end());
  outlines_.resize(outlines_.size() - holes.size());
  const std::span<Outline> kept = std::span(outlines_).subspan(first);
  cut_out(holes, kept);
  // An outline that lies wholly in a hole is an island, which was drawn to take that part back.
  for (Outline& outline : kept) {
    const auto surrounds = [&](const Ring& ring) {
      const Shape hole = Shape::polygon({ring});
      return std::ranges::all_of(outline.rings[0], [&](cv::Point2d point) { return hole.contains(point); });
    };
    if (outline.rings.empty()) continue;
    outline.rings.erase(std::remove_if(outline.rings.begin() + 1, outline.rings.end(), surrounds), outline.rings.end());
  }
}

void OutlineList::add_polygon(Outline labels, std::vector<Ring> rings) {
  for (const Ring& ring : rings) {
    for (const auto& [x, y] : ring) {
      if (std::max(std::abs(x), std::abs(y)) > 1e7) refuse("[{}, {}] is no place on a slide", x, y);
    }
  }
  labels.box = Shape::polygon({rings[0]}).box;
  labels.rings = std::move(rings);
  const bool takes_class = labels.name.empty() || (labels.prefers_class && !labels.classification.empty());
  labels.text = takes_class ? labels.classification : labels.name;
  // An id names one region, so further polygons of a feature, and its copies, go without.
  if (!ids_.insert(labels.id).second) labels.id.clear();
  outlines_.push_back(std::move(labels));
}

void OutlineList::add_points(const Outline& labels, const Ring& points) {
  const double half = box_size_ / 2;
  for (const auto& [x, y] : points) {
    add_polygon(labels, Shape::rectangle({x - half, y - half, x + half, y + half}).rings);
    if (box_size_ == 0) static_cast<Shape&>(outlines_.back()) = Shape::point({x, y});
  }
}

std::vector<Outline> OutlineList::finish(const fs::path& path) {
  for (const auto& [what, count] : left_out_) log_warning("{}: left out {} {}", path.string(), count, what);
  return std::move(outlines_);
}

void refuse_ndpa(const fs::path& path) {
  refuse(
      "{}: holds annotations of Hamamatsu's NDP.view, which pathvg does not read; import them into QuPath, and export "
      "them as GeoJSON",
      path.string());
}

bool Outline::frames_detections(std::span<const Outline> all) const {
  return !is_detection && classification.empty() && std::ranges::any_of(all, [&](const Outline& other) {
    return other.is_detection && contains(other.centroid());
  });
}

bool is_xml(const fs::path& path) { return ascii_lower(path.extension().string()) == ".xml"; }

std::vector<Outline> read_outlines(const fs::path& path, cv::Point origin, double box_size) {
  if (ascii_lower(path.extension().string()) == ".ndpa") refuse_ndpa(path);
  OutlineList list(box_size);
  is_xml(path) ? read_xml_outlines(path, list) : read_geojson_outlines(path, origin, list);
  return list.finish(path);
}

std::vector<Outline> read_annotated_areas(const fs::path& path, cv::Point origin, double box_size) {
  std::vector<Outline> outlines = read_outlines(path, origin, box_size);
  if (const size_t count = std::erase_if(outlines, [](const Outline& one) { return one.is_detection; }); count > 0)
    log_warning("{}: left out {} features that are detections", path.string(), count);
  if (const size_t count = std::erase_if(outlines, [](const Outline& one) { return one.kind == Kind::point; });
      count > 0)
    log_warning("{}: left out {} points (--box_size gives them a box in import and score)", path.string(), count);
  return outlines;
}

void cut_out(std::span<const Outline> holes, std::span<Outline> outlines) {
  BoxIndex index;
  for (size_t i = 0; i < outlines.size() && !holes.empty(); ++i) index.insert(outlines[i].box, i);
  for (const Outline& hole : holes) {
    for (const size_t i : index.near(hole.box)) {
      if (!hole.rings.empty() && !outlines[i].rings.empty() && intersection(hole.box, outlines[i].box).area() > 0)
        outlines[i].rings.push_back(hole.rings[0]);
    }
  }
}

std::vector<std::string> texts_of(std::span<const Outline> outlines, const std::string& label) {
  const bool has_only_descriptions =
      std::ranges::all_of(outlines, [](const Outline& one) { return one.marks_area() || one.text.empty(); });
  std::vector<std::string> texts;
  for (const Outline& outline : outlines) {
    if (label == "description" || (label == "auto" && has_only_descriptions)) {
      texts.push_back(outline.description);
    } else {
      const bool takes_name = label == "name" || (label == "auto" && outline.classification.empty());
      texts.push_back(takes_name ? outline.name : outline.classification);
    }
  }
  return texts;
}

}  // namespace pathvg::regions
