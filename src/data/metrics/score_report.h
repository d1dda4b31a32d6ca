#pragma once

#include "data/metrics/region_scores.h"

namespace pathvg::metrics {

/// A page with a search's scores and its FROC curves. `source` names what was compared.
void write_score_report(const fs::path& path, const std::string& source, const RegionScores& scores);

}  // namespace pathvg::metrics
