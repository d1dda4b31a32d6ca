#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "pathvg/core/options.h"
#include "pathvg/reporting/feature_kind.h"
#include "pathvg/reports/report.h"
#include "pathvg/reports/report_files.h"
#include "pathvg/reports/vocabulary.h"
#include "pathvg/tiles/feature_file.h"

namespace pathvg::reporting {

/// A slide with its report. Its features stay in their file.
struct Case {
  reports::SlideReport source;
  reports::Report report;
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
std::vector<reports::SlideReport> training_reports(const Cohort& cohort);
/// All that those reports say, rare phrases included.
reports::Vocabulary whole_vocabulary(const Cohort& cohort);

/// Changes whenever the slides, their reports or their numbers of tiles do, but not when the files move.
std::string fingerprint(const Cohort& cohort);

}  // namespace pathvg::reporting
