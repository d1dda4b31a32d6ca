#pragma once

#include "pathvg/core/observer.h"
#include "pathvg/core/options.h"
#include "pathvg/metrics/region_scores.h"

namespace pathvg::api {

struct ScoreSettings {
  fs::path regions;
  fs::path truth;
  fs::path output_dir;
  double box_size = 0;
  double iou = 0.5;
  bool json = false;  ///< For the command line's printing.

  void declare(OptionSet& set);
};

/// Scores a search against annotations. If the settings name an output folder, it writes score.html there.
metrics::RegionScores score_regions(const ScoreSettings& settings, Observer& observer);

}  // namespace pathvg::api
