#pragma once

#include <span>
#include <vector>

#include "data/splits/split.h"

namespace pathvg::metrics {

/// A line of a file of predictions.
Json prediction_to_json(const datasets::Annotation& row, const ScoredBox& prediction);

/// Writes a JSONL file with a line for each row, in the split's order.
void write_predictions(const fs::path& path, const datasets::Split& split, std::span<const ScoredBox> predictions);

/// Reads any tool's predictions, and returns those of each split. Where lines and rows all have a `bbox_id`, they are
/// matched by it and the image's base name; otherwise the lines follow the splits' rows in order.
std::vector<std::vector<ScoredBox>> read_predictions(const fs::path& path, std::span<const datasets::Split> splits);

}  // namespace pathvg::metrics
