#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::metrics {

/// Positive or negative diagnoses of the same cases by several models, any of which may have given none.
struct DiagnosisTable {
  /// Reads a CSV table with a row for each case. Every column of diagnoses but the truth's is a model's.
  static DiagnosisTable read(const fs::path& path, const std::string& truth_column);

  std::vector<bool> truth;
  std::vector<std::pair<std::string, std::vector<std::optional<bool>>>> columns;
};

/// Scores each column under all three policies for its empty cells, since the choice can move a score by twenty points.
/// They are: dropped, read as negative, and counted wrong.
Json score_diagnoses(const DiagnosisTable& table);

/// The result of score_diagnoses as a table for a terminal, in percent.
std::string diagnoses_to_text(const Json& scores);

}  // namespace pathvg::metrics
