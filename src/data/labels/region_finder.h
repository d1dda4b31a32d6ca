#pragma once

#include <optional>

#include "base/geometry/box_index.h"
#include "base/text/trained_texts.h"
#include "data/regions/geojson.h"
#include "data/splits/annotation.h"

namespace pathvg::datasets {

inline constexpr double same_target_iou = 0.5;
/// A box that has only been rounded, or been through a tile and back, still has this IoU with what it was.
inline constexpr double untouched_iou = 0.98;

/// Finds which of some regions a box repeats.
class RegionFinder {
 public:
  explicit RegionFinder(std::span<const regions::Region> regions) : regions_(regions) {
    for (size_t i = 0; i < regions.size(); ++i) index_.insert(regions[i].box, i);
  }

  [[nodiscard]] std::optional<size_t> find(const Box& box, const std::string& text, double least_iou) const {
    for (const size_t i : index_.near(box)) {
      if (iou(box, regions_[i].box) >= least_iou && text::text_key(text) == text::text_key(regions_[i].text)) return i;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool touches(const Box& box) const {
    return std::ranges::any_of(index_.near(box),
                               [&](size_t i) { return intersection(box, regions_[i].box).area() > 0; });
  }

 private:
  std::span<const regions::Region> regions_;
  BoxIndex index_;
};

inline std::vector<regions::Region> as_regions(const std::vector<Annotation>& rows) {
  std::vector<regions::Region> regions;
  for (const Annotation& row : rows) regions.push_back({row.box, 1, row.expressions[0]});
  return regions;
}

}  // namespace pathvg::datasets
