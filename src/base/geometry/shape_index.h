#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/geometry/region.h"

namespace pathvg {

/// Answers exactly which of many valid shapes lie at or near a point. It keeps only their boxes, and asks for a shape
/// when the box does not settle the matter. One thread may use it at a time.
class ShapeIndex {
 public:
  explicit ShapeIndex(std::function<Shape(size_t)> shape_of);
  ShapeIndex(const ShapeIndex&) = delete;
  ShapeIndex& operator=(const ShapeIndex&) = delete;
  ~ShapeIndex();

  /// All shapes must be added before the first question.
  void add(size_t id, const Box& box);

  /// A shape other than `except` that is at most `distance` from the point. Inside a shape the distance is 0.
  [[nodiscard]] std::optional<size_t> find(cv::Point2d point, double distance, std::optional<size_t> except = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace pathvg
