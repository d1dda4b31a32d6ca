#pragma once

#include "apps/experiments/evaluation.h"
#include "data/splits/data_set.h"

namespace pathvg::experiments {

// What the evaluations of boxes and of objects share.

inline constexpr const char* seen_key = "patient_in_training";

/// The keys that --by names.
std::vector<std::string> breakdown_keys(const EvalSettings& settings);

std::vector<datasets::Split> open_test_splits(const datasets::DataSet& data,
                                              const std::function<datasets::Split(const std::string&)>& open);

/// In a run's folder, report.html is the training's.
const char* report_name(const fs::path& folder);

/// The rows that the model learnt from, if they are still where its run found them or where this command looks.
datasets::Split training_rows(const EvalSettings& settings);

/// Gives each row `seen_key`, which says whether its patient or its image is among the training rows, if any is.
/// Returns whether any is.
bool mark_training_patients(datasets::Split& split, datasets::Split train);

}  // namespace pathvg::experiments
