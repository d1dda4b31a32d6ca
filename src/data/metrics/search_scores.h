#pragma once

#include "base/core/files.h"
#include "data/metrics/region_scores.h"

namespace pathvg::metrics {

struct SearchAndTruth {
  fs::path regions;  ///< A search's record, or its folder, which may be a cohort's.
  fs::path truth;    ///< A file of annotations, or a folder of them.
  fs::path phrases;
  double box_size = 0;
  double iou = 0.5;
};

RegionScores score_search(const SearchAndTruth& settings);

}  // namespace pathvg::metrics
