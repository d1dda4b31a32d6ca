#pragma once

#include <span>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg::metrics {

/// A predicted box, reduced to its confidence and whether it found a target.
struct Match {
  double score = 0;
  bool is_hit = false;
};

/// Matches one image's boxes for one text as COCO does: best first, each takes the free target with which its IoU is
/// highest, if that is at least `least_iou`. `found` must be sorted, and the result is in its order.
std::vector<Match> match_boxes(std::span<const ScoredBox> found, std::span<const Box> truth, double least_iou);

/// What a threshold keeps of a Ranking.
struct Counts {
  size_t found = 0;
  size_t hits = 0;
  size_t targets = 0;

  /// Each of these is 0 where it would divide by 0.
  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double f1() const;
};

/// The matches of any number of images, best first.
class Ranking {
 public:
  Ranking(std::vector<Match> matches, size_t targets);

  [[nodiscard]] const std::vector<Match>& matches() const { return matches_; }
  [[nodiscard]] size_t targets() const { return targets_; }
  [[nodiscard]] Counts at(double threshold) const;
  /// The area under the precision-recall curve, from COCO's 101 points of interpolated precision.
  [[nodiscard]] double average_precision() const;
  /// The middle of the range of thresholds whose F1 is nearly the highest. The single best threshold would sit at the
  /// edge of one held-out box's confidence, and carry over to new images less well.
  [[nodiscard]] double best_threshold() const;

 private:
  std::vector<Match> matches_;
  size_t targets_;
};

}  // namespace pathvg::metrics
