#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "pathvg/core/options.h"
#include "pathvg/reports/report.h"
#include "pathvg/reports/report_files.h"
#include "pathvg/tiles/feature_file.h"

namespace pathvg::reporting {

/// What a model's features must be like.
struct FeatureKind {
  int64_t width = 0;
  std::string encoder;       ///< Empty where the files do not say.
  double tile_microns = 0;   ///< A tile's side; 0 where unknown.
  Json embedding = nullptr;  ///< If pathvg made the features, the settings of `embed` that make more of them.

  static FeatureKind of(const tiles::FeatureFileInfo& info);
  /// Refuses features of another width or from another encoder. Returns a caution about a lesser difference, or an
  /// empty string.
  [[nodiscard]] std::string compare(const tiles::FeatureFileInfo& info) const;
};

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

/// Changes whenever the slides, their reports or their numbers of tiles do, but not when the files move.
std::string fingerprint(const Cohort& cohort);

}  // namespace pathvg::reporting
