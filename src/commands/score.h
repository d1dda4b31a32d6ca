#pragma once

#include "apps/reports/scores.h"
#include "base/core/observer.h"
#include "base/core/options.h"
#include "commands/output.h"
#include "data/metrics/region_scores.h"

namespace pathvg::commands {

struct ScoreSettings {
  fs::path regions;
  fs::path truth;
  fs::path output_dir;
  fs::path phrases;
  double box_size = 0;
  double iou = 0.5;

  fs::path reports;
  fs::path predictions;
  std::string label_column;
  fs::path keywords;
  fs::path embeddings;
  std::string endpoint;
  std::string llm;

  fs::path questions;
  fs::path diagnoses;
  std::string truth_column = "gt";

  bool json = false;  ///< For the command line's printing.

  void declare(OptionSet& set);
};

/// Scores a search against annotations. If the settings name an output folder, it writes score.html there.
metrics::RegionScores score_regions(const ScoreSettings& settings, Observer& observer);

reports::ReportScores score_reports(const ScoreSettings& settings, Observer& observer);

/// Scores whichever the settings name: regions, reports, answers or diagnoses.
Output score(const ScoreSettings& settings, Observer& observer);

}  // namespace pathvg::commands
