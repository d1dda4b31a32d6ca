#pragma once

#include <string>
#include <vector>

#include "base/core/json.h"
#include "base/output/table.h"
#include "data/metrics/matching.h"

namespace pathvg::metrics {

/// One point of a free-response ROC curve: what is found at a threshold, and at what cost.
struct FrocPoint {
  double threshold = 0;
  double sensitivity = 0;
  size_t false_positives = 0;
};

/// A point for each different confidence, highest first.
std::vector<FrocPoint> froc_curve(const Ranking& ranking);

/// How the regions of one or more searched slides compare with their annotations.
struct RegionScores {
  size_t slides = 0;
  double tissue_mm2 = 0;  ///< 0 if any slide's scale is unknown.
  double least_iou = 0;
  std::vector<std::pair<std::string, Ranking>> by_text = {};

  /// The mean sensitivity at 1/4, 1/2, 1, 2, 4 and 8 false regions a slide, as in the CAMELYON16 challenge.
  [[nodiscard]] double froc_score(const Ranking& ranking) const;
  [[nodiscard]] Json to_json() const;
  /// A header, and a row of cells for each text. Scores are in percent.
  [[nodiscard]] Cells cells() const;
};

}  // namespace pathvg::metrics
