#pragma once

#include "apps/reports/scores.h"
#include "base/core/files.h"

namespace pathvg::reports {

/// Where the true and the written reports are, and REG's two models of text.
struct ReportsAndTruth {
  fs::path reports;
  fs::path predictions;
  std::string label_column;
  fs::path keywords;
  fs::path embeddings;
  std::string endpoint;
  std::string llm;
};

ReportScores score_report_files(const ReportsAndTruth& settings);

}  // namespace pathvg::reports
