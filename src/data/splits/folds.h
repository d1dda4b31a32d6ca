#pragma once

#include <vector>

#include "data/splits/options.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// The name of the split that holds the fold that a run left out.
inline constexpr const char* fold_split_name = "fold";

/// Each row's fold, from 0 to `folds` - 1. Rows that share an image or a group share a fold, and the folds have nearly
/// the same number of rows. The result depends on the rows alone, so that runs with any seed or recipe can be paired.
std::vector<int> assign_folds(const Split& split, int folds);

/// Whether a model that was trained with the first options has seen rows of the fold that the second ones leave out.
bool has_seen_fold(const DataOptions& trained_on, const DataOptions& scored_on);

}  // namespace pathvg::datasets
