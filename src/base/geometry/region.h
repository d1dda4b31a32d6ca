#pragma once

#include <opencv2/core/types.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

using Ring = std::vector<cv::Point2d>;

/// What a shape stands for.
enum class Kind : uint8_t {
  object,  ///< One thing that can be counted, such as a nucleus or a gland.
  point,   ///< The place of such a thing, whose size is unknown. Its box is one pixel around the place.
  tissue,  ///< An area of some class, whose pieces are no things.
};

/// A box, or a polygon with the box around it.
struct Shape {
  Box box = {};
  std::vector<Ring> rings = {};  ///< The outer ring, then the holes, which may reach beyond it. Empty for a box.
  Kind kind = Kind::object;

  static Shape polygon(std::vector<Ring> rings);
  /// The box's four corners as a polygon.
  static Shape rectangle(const Box& box);
  static Shape point(cv::Point2d place);

  /// Whether a point lies inside or on the edge.
  [[nodiscard]] bool contains(cv::Point2d place) const;
  // These two need a valid polygon, or a box.
  [[nodiscard]] double area() const;
  [[nodiscard]] cv::Point2d centroid() const;
};

/// Above 0 for a ring that runs clockwise on the screen.
double signed_area(const Ring& ring);

/// How a region came about: it was drawn, a model found it, or somebody looked at it in one of two ways.
enum class Origin : uint8_t { drawn, hit, inspect, peek };
enum class Verdict : uint8_t { undecided, accepted, rejected };

const char* name_of(Origin origin);
const char* name_of(Verdict verdict);

/// A place on a slide or in an image, and what it shows.
struct Region : Shape {
  std::string text = {};
  double score = 1;
  std::string id = {};  ///< A UUID that outlasts edits to the shape and the text; empty if the region has none.
  Origin origin = Origin::drawn;
  Verdict verdict = Verdict::undecided;
};

inline cv::Point2d centre_of(const Box& box) { return {(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2}; }

}  // namespace pathvg
