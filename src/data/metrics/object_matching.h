#pragma once

#include "data/objects/object.h"

namespace pathvg::metrics {

/// A true object and the found one that stands for it, by their places in their lists.
struct Pair {
  size_t truth = 0;
  size_t found = 0;
  double iou = 0;
};

using TrueObjects = std::vector<const Region*>;
using FoundObjects = std::vector<const objects::Object*>;

/// How much two objects have in common, in pixels.
struct Overlap {
  size_t truth = 0;
  size_t found = 0;
  double shared = 0;
  double true_area = 0;
  double found_area = 0;

  [[nodiscard]] double iou() const { return shared / (true_area + found_area - shared); }
};

/// Every two that share a pixel. A true object that has only a box is compared with the found one's box.
std::vector<Overlap> overlaps_between(const TrueObjects& truth, const FoundObjects& found);

/// The pairs whose IoU is above a half.
std::vector<Pair> match_outlines(const std::vector<Overlap>& overlaps);

/// As many pairs as can be made of centroids that lie at most `reach` apart. Nearer ones are tried first.
std::vector<Pair> match_points(const TrueObjects& truth, const FoundObjects& found, double reach);

}  // namespace pathvg::metrics
