#pragma once

#include <functional>
#include <optional>

#include "base/output/table.h"
#include "data/metrics/matching.h"
#include "data/splits/questions.h"

// Scores for texts that have any number of targets in an image.

namespace pathvg::metrics {

/// For each row of Questions::asked, a model's boxes, best first.
using Answers = std::vector<std::vector<ScoredBox>>;

struct TextScores {
  std::string text;
  size_t images = 0;  ///< How many images it was asked of.
  // These two are absent for a text without any target.
  std::optional<double> ap50 = {};
  std::optional<double> ap50_95 = {};
  // The rest are of the boxes that reach the threshold, matched at an IoU of 0.5.
  double threshold = 0;
  Counts counts = {};
  double count_error = 0;  ///< The mean, over the images, of how far the number of boxes is from that of targets.
};

struct DetectionScores {
  DetectionScores(const datasets::Questions& questions, const Answers& answers,
                  const std::function<double(const std::string& text)>& threshold_for);

  std::vector<TextScores> by_text;
  // Means over the texts that have a target.
  double ap50 = 0;
  double ap50_95 = 0;

  /// An object with the keys AP50, AP50:95 and by_text.
  [[nodiscard]] Json to_json() const;
  /// A header, and a row of cells for each text. Scores are in percent.
  [[nodiscard]] Cells cells() const;
};

/// Fits a threshold to each text that has enough targets, and one to all texts together. A split on which the model
/// finds nothing gets none.
text::Thresholds fit_thresholds(const datasets::Questions& questions, const Answers& answers);

/// The best box for each of the split's rows that has a box of its own.
std::vector<ScoredBox> best_boxes(const datasets::Split& split, const datasets::Questions& questions,
                                  const Answers& answers);

}  // namespace pathvg::metrics
