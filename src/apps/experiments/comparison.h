#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/experiments/recipes.h"
#include "data/metrics/spread.h"

namespace pathvg::experiments {

/// One score of one recipe on one split, over the recipe's runs.
struct Figure {
  std::string recipe;
  std::string split;
  std::string metric;
  metrics::Spread scores;
  /// The scores minus the first recipe's, over the pairs of runs with the same seed and fold. It is absent for the
  /// first recipe, and where there is no such pair.
  std::optional<metrics::Spread> difference;

  /// A flat object, whose scores are fractions and whose unknown values are null.
  [[nodiscard]] Json to_json() const;
};

struct Comparison {
  /// `metric_names` are keys of a split in eval_results.json, in any letter case. Refuses a recipe whose runs were not
  /// all scored on the same splits, and runs whose splits of one name hold different numbers of rows.
  Comparison(std::vector<Recipe> all_recipes, const std::vector<std::string>& metric_names);

  std::vector<Recipe> recipes;  ///< The first is the baseline.
  std::vector<Figure> figures;  ///< By recipe, then by split, then by metric.

  [[nodiscard]] Json to_json() const;
};

}  // namespace pathvg::experiments
