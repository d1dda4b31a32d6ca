#pragma once

#include <span>

#include "pathvg/search/slide_outcome.h"

namespace pathvg::search {

/// Writes summary.csv, with a row for each slide, text and outline, and regions.csv, with a row for each region. A
/// slide that failed has a row for each of `texts`, whose numbers are empty and not 0.
void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts);

}  // namespace pathvg::search
