#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "apps/reports/feature_kind.h"
#include "apps/reports/report.h"
#include "apps/reports/report_files.h"
#include "apps/reports/vocabulary.h"
#include "base/core/options.h"
#include "ml/tiles/feature_file.h"

namespace pathvg::reports {

/// A slide with its report. Its features stay in their file.
struct Case {
  SlideReport source;
  Report report;
  fs::path features;
  int64_t tiles = 0;
};

struct Cohort {
  std::vector<Case> train;
  std::vector<Case> validation;
  FeatureKind kind;
};

struct CohortOptions {
  fs::path reports;
  fs::path val_reports;
  std::vector<std::string> features;
  std::string label_column;
  double val_share = 0.15;
  int holdout_seed = 3407;

  void declare(OptionSet& set);
};

/// Matches reports with feature files, and warns of those that it must leave out. No patient is in both parts.
Cohort load_cohort(const CohortOptions& options);

/// The training slides' ids, texts and patients.
std::vector<SlideReport> training_reports(const Cohort& cohort);
/// All that those reports say, rare phrases included.
Vocabulary whole_vocabulary(const Cohort& cohort);

/// Changes whenever the slides, their reports or their numbers of tiles do, but not when the files move.
std::string fingerprint(const Cohort& cohort);

}  // namespace pathvg::reports
