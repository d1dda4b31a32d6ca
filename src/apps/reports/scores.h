#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "apps/reports/report.h"
#include "apps/reports/report_files.h"
#include "data/metrics/intervals.h"

namespace pathvg::reports {

/// A report's slots by name, each with the key of its value. The names are organ, procedure, first finding, findings,
/// note, and the keys of the attributes. A slot that the report lacks is left out. An attribute's value includes its
/// finding, so the right grade of the wrong tumour is wrong.
std::map<std::string, std::string> slots_of(const Report& report);

/// The two parts of REG's score that need other people's models. Either function may be empty.
struct TextModels {
  std::function<std::vector<std::string>(const std::string& text)> keywords;
  std::function<std::vector<double>(const std::string& text)> embedding;
};

struct SlotScore {
  std::string name;
  size_t count = 0;  ///< The slides for which the truth or the prediction has this slot.
  metrics::Estimate accuracy;
};

/// Means over the true reports, with intervals from resampling their patients.
struct ReportScores {
  /// A slide without a prediction counts as having an empty one. `truth` must not be empty.
  ReportScores(std::span<const SlideReport> truth, std::span<const SlideReport> predictions, const TextModels& models);

  size_t count = 0;
  size_t missing = 0;     ///< The true reports that have no prediction.
  size_t unmatched = 0;   ///< The predictions that have no true report, and so are not scored.
  size_t kept_whole = 0;  ///< The true reports whose slots do not print back to the same words.
  /// ROUGE, BLEU and exact; then KEY and EMB where their models are given; and with both, REG's whole score.
  std::vector<std::pair<std::string, metrics::Estimate>> figures;
  std::vector<SlotScore> slots;

  [[nodiscard]] bool is_partial() const { return figures.back().first != "score"; }
  [[nodiscard]] Json to_json() const;
  [[nodiscard]] std::string to_text() const;
};

}  // namespace pathvg::reports
