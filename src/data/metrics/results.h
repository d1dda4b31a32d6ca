#pragma once

#include <optional>

#include "data/metrics/detection.h"
#include "data/metrics/intervals.h"
#include "data/metrics/strata.h"

namespace pathvg::metrics {

struct Scores {
  Metrics metrics;
  Headline headline;
};

/// One split's predictions, with their scores and the optional baseline and comparison.
struct SplitResult {
  /// The split has no negative rows, and must outlive the result.
  SplitResult(const datasets::Split& rows, std::vector<ScoredBox> boxes);

  /// Scores the baseline that predicts from the text alone, with boxes learnt from the training split.
  void add_text_alone(const datasets::Split& train);
  void compare_with(std::span<const ScoredBox> other);

  const datasets::Split* split;
  std::vector<ScoredBox> predictions;
  Bootstrap bootstrap;
  Scores own;
  double ceiling;  ///< The highest Acc@0.5 possible, which is below 1 if several boxes answer one text in an image.
  std::optional<DetectionScores> detection;  ///< Of all the boxes for each text, and not only the best.
  bool has_many_targets =
      false;  ///< Whether a text may have several answers or none, so that `detection` matters most.
  std::optional<Scores> text_alone;
  std::optional<Headline> gain;       ///< This run's figures minus those of the run given to compare_with.
  std::vector<Breakdown> breakdowns;  ///< One for each key that the user named.
};

/// A sentence that says why Acc@0.5 cannot reach 100%; empty if it can.
std::string describe_ceiling(const SplitResult& result);

// In the next two functions, `with_text_alone` says whether to include the text-alone baseline.

/// Formats the results as a table for a terminal, in percent.
std::string results_table(std::span<const SplitResult> results, bool with_text_alone);
/// The contents of eval_results.json.
Json results_to_json(std::span<const SplitResult> results, bool with_text_alone);
/// Reads an eval_results.json, and checks that it has at least one split, each with its count of rows.
Json read_results(const fs::path& path);

}  // namespace pathvg::metrics
