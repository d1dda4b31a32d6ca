#pragma once

#include <cstdint>
#include <string>

#include "apps/experiments/comparison.h"

namespace pathvg::experiments {

enum class TableFormat : uint8_t { text, csv, markdown, latex };

/// CSV has a row for each figure, in fractions. The others are in percent, with a column for each split and metric, a
/// row for each recipe, and below those the differences from the first recipe. Names stay text in every format.
std::string format_comparison(const Comparison& comparison, TableFormat format);

}  // namespace pathvg::experiments
