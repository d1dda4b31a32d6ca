#pragma once

#include <span>
#include <vector>

#include "pathvg/datasets/split.h"

namespace pathvg {

/// A JSONL file with a line for each row, in the split's order.
void write_predictions(const fs::path& path, const Split& split, std::span<const ScoredBox> predictions);

/// Any tool's predictions for each split. Where lines and rows all have a `bbox_id`, they are matched by it and
/// the image's base name; otherwise the lines follow the splits' rows in order.
std::vector<std::vector<ScoredBox>> read_predictions(const fs::path& path, std::span<const Split> splits);

}  // namespace pathvg
