#pragma once

#include <memory>
#include <span>

#include "base/geometry/region.h"

namespace pathvg {

/// Whether QuPath takes the shape: no ring crosses itself or another, and the holes lie inside.
bool is_valid(const Shape& shape);

/// What a drawn shape encloses, as valid polygons, the largest first. A valid one keeps its corners. The loops of one
/// that crosses itself stay joined.
std::vector<Shape> repaired(const Shape& shape);

/// The parts of a valid shape that lie in any of the areas, the largest first.
std::vector<Shape> parts_within(const Shape& shape, std::span<const Shape> areas);

/// The union of some drawn areas, prepared for many questions. One thread may use it at a time.
class UnitedAreas {
 public:
  explicit UnitedAreas(std::span<const Region> areas);

  /// Whether a point lies inside or on the edge.
  [[nodiscard]] bool contains(cv::Point2d place) const;
  /// As parts_within.
  [[nodiscard]] std::vector<Shape> parts_of(const Shape& shape) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// The rings that a label keeps of a drawn shape: those of its largest valid polygon, and none for an upright
/// rectangle, which is only a box.
std::vector<Ring> label_rings(const Shape& drawn);

}  // namespace pathvg
