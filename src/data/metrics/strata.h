#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/metrics/intervals.h"

// Scores on subsets of a split's rows. `predictions` has a box for each row, and a subset without rows is left out.

namespace pathvg::metrics {

struct Stratum {
  std::string label;
  size_t rows = 0;
  Headline figures;
};

/// Groups rows by the square root of their box's area: as a share of the image's long side, or in pixels where the
/// images' sizes are unknown.
std::vector<Stratum> by_box_size(const datasets::Split& split, std::span<const ScoredBox> predictions);
std::vector<Stratum> by_position_words(const datasets::Split& split, std::span<const ScoredBox> predictions);

struct Breakdown {
  std::string key;
  std::vector<Stratum> strata;  ///< Numbers come in their order, then texts in theirs, then the rows without the key.
};

/// Groups rows by their values of a key, whose letter case does not matter.
Breakdown by_key(const datasets::Split& split, std::span<const ScoredBox> predictions, const std::string& key);
/// Refuses a key that no row of the splits has, or that has too many values for a table.
void check_breakdown_key(std::span<const datasets::Split> splits, const std::string& key);

/// Maps each label to its count, its headline figures, and the interval of its Acc@0.50.
Json strata_to_json(const std::vector<Stratum>& strata);

}  // namespace pathvg::metrics
