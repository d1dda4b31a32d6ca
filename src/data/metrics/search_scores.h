#pragma once

#include "base/core/files.h"
#include "data/metrics/region_scores.h"
#include "data/regions/search_record.h"

namespace pathvg::metrics {

struct SearchAndTruth {
  fs::path regions;  ///< A search's record, or its folder, which may be a cohort's.
  fs::path truth;    ///< A file of annotations, or a folder of them.
  fs::path phrases;
  double box_size = 0;
  double iou = 0.5;
};

/// The regions.json of one search, or those of a cohort's slides.
std::vector<fs::path> search_files(const fs::path& found);

/// The file of annotations for the search with that record. `truth` is that file, or a folder of them.
fs::path truth_file_of(const fs::path& record, const regions::SearchRecord& search, const fs::path& truth);

RegionScores score_search(const SearchAndTruth& settings);

}  // namespace pathvg::metrics
