#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/search/slide_outcome.h"
#include "base/output/table.h"

namespace pathvg::search {

/// A row for each slide, text and outline. A slide that failed has a row for each of `texts`, whose numbers are null
/// and not 0.
Table summary_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts);
/// A row for each region.
Table regions_table(std::span<const SlideOutcome> outcomes);

/// A row for each patient, text and outline, if a manifest names the patients. A figure is null unless every slide of
/// the patient has it.
std::optional<Table> patient_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts);

/// Writes summary.csv and regions.csv. For objects, the second is put together from the slides' own.
void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts);

}  // namespace pathvg::search
