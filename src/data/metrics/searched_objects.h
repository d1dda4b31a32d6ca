#pragma once

#include "data/metrics/object_report.h"
#include "data/metrics/search_scores.h"

namespace pathvg::metrics {

/// Whether objects models made the search, or the first slide's of a cohort.
bool is_search_of_objects(const fs::path& found);

/// Scores all that a search's models found, whatever its texts were. The truth may also be a folder of masks, a split
/// or a table of points.
ScoredObjects score_searched_objects(const SearchAndTruth& settings);

}  // namespace pathvg::metrics
