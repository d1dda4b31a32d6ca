#pragma once

#include <optional>

#include "base/geometry/box_index.h"
#include "base/text/trained_texts.h"
#include "data/splits/annotation.h"

namespace pathvg::datasets {

inline constexpr double same_target_iou = 0.5;
/// A box that has only been rounded, or been through a tile and back, still has this IoU with what it was.
inline constexpr double untouched_iou = 0.98;

/// Finds which of some regions another one repeats. Their texts must be the same.
class RegionFinder {
 public:
  explicit RegionFinder(std::vector<Region> regions) : regions_(std::move(regions)) {
    for (size_t i = 0; i < regions_.size(); ++i) {
      index_.insert(regions_[i].box, i);
      if (!regions_[i].id.empty()) by_id_.emplace(std::pair(regions_[i].id, text::text_key(regions_[i].text)), i);
    }
  }

  /// By its id, wherever it has been moved. The overlap decides only if that id is not among the regions.
  [[nodiscard]] std::optional<size_t> find(const Region& region, double least_iou) const {
    const auto known = by_id_.find({region.id, text::text_key(region.text)});
    return known != by_id_.end() ? known->second : find_in_place(region, least_iou);
  }

  [[nodiscard]] std::optional<size_t> find_in_place(const Region& region, double least_iou) const {
    for (const size_t i : index_.near(region.box)) {
      if (iou(region.box, regions_[i].box) >= least_iou &&
          text::text_key(region.text) == text::text_key(regions_[i].text))
        return i;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool touches(const Box& box) const {
    return std::ranges::any_of(index_.near(box),
                               [&](size_t i) { return intersection(box, regions_[i].box).area() > 0; });
  }

 private:
  std::vector<Region> regions_;
  BoxIndex index_;
  std::map<std::pair<std::string, std::string>, size_t> by_id_;
};

inline std::vector<Region> as_regions(const std::vector<Annotation>& rows) {
  std::vector<Region> regions;
  for (const Annotation& row : rows) regions.push_back(row.region());
  return regions;
}

}  // namespace pathvg::datasets
