#pragma once

#include "pathvg/metrics/region_scores.h"

namespace pathvg::render {

/// A page with a search's scores and its FROC curves. `source` names what was compared.
void write_score_report(const fs::path& path, const std::string& source, const metrics::RegionScores& scores);

}  // namespace pathvg::render
