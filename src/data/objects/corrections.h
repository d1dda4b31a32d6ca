#pragma once

#include <map>

#include "data/objects/clicks.h"

namespace pathvg::objects {

/// The first of the findings' models that has objects, which is the one that clicks teach; -1 if there is none.
int clicked_model(std::span<const ObjectClass> classes);

/// The median area of that model's objects, in pixels; 0 for points.
double typical_area(const Findings& findings);

/// How far from a centroid, in pixels, a click still means that object.
inline double click_reach(double mpp) { return mpp > 0 ? 4 / mpp : 8; }

/// For each place, the number of that model's object which holds it, or else of the nearest whose centroid is within
/// `reach` pixels.
std::vector<std::optional<size_t>> objects_at(std::span<const cv::Point2d> places, const Findings& findings,
                                              double reach);

/// A place that means this object and no other. The centroid of a bent object may lie in its neighbour.
cv::Point2d place_inside(const Object& object);

/// What the clicks come to, once the later ones have overruled the earlier.
struct Corrections {
  Corrections() = default;
  /// `mpp` is 0 where unknown.
  Corrections(std::span<const Click> clicks, const Findings& findings, double mpp);

  /// Names, adds and marks as rejected. The findings are those that it was made for, perhaps renamed since.
  void apply(Findings& findings, double mpp) const;

  std::map<size_t, Click> latest;  ///< By the objects' numbers. A click without a text removes the object.
  std::vector<Click> added;
  size_t unused = 0;  ///< The clicks on objects that only an earlier search found.
};

}  // namespace pathvg::objects
