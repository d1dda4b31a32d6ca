#pragma once

#include "data/metrics/results.h"

namespace pathvg::metrics {

/// The galleries show the rows whose images have been located. `source` names what made the predictions.
void write_evaluation_report(const fs::path& path, const std::string& source, std::span<const SplitResult> results);

}  // namespace pathvg::metrics
