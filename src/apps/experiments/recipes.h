#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::experiments {

/// A run that has been trained and evaluated.
struct ScoredRun {
  fs::path folder;
  Json settings;  ///< Those that decide what is learnt, without the seed and the fold.
  int seed = 0;
  int fold = 0;
  Json results;  ///< The contents of eval_results.json.
};

/// Runs that differ only by seed or fold.
struct Recipe {
  std::string name;  ///< What its runs' folders have in common. No two recipes share a name.
  std::vector<ScoredRun> runs;
};

/// The recipes come in the order of their first runs. Refuses two runs of a recipe with the same seed and fold, which
/// would count one measurement twice.
std::vector<Recipe> group_by_recipe(std::vector<ScoredRun> runs);

/// The settings of `recipe` whose values differ in `other`.
Json settings_that_differ(const Recipe& recipe, const Recipe& other);

}  // namespace pathvg::experiments
