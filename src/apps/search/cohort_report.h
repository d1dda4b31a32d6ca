#pragma once

#include <span>

#include "apps/search/slide_outcome.h"

namespace pathvg::search {

/// A page that compares the slides' counts for each text, and links to their reports in the subfolders beside it.
void write_cohort_report(const fs::path& path, std::span<const SlideOutcome> outcomes,
                         std::span<const std::string> texts);

}  // namespace pathvg::search
