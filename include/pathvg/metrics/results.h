#pragma once

#include <optional>

#include "pathvg/metrics/intervals.h"

namespace pathvg {

struct Scores {
  Metrics metrics;
  Headline headline;
};

/// All that is said about one split's predictions.
struct SplitResult {
  /// The split must outlive the result.
  SplitResult(const Split& rows, std::vector<ScoredBox> boxes);

  /// What the text alone scores, from the training split.
  void add_blind(const Split& train);
  void compare_with(std::span<const ScoredBox> other);

  const Split* split;
  std::vector<ScoredBox> predictions;
  Bootstrap bootstrap;
  Scores own;
  std::optional<Scores> blind;
  std::optional<Headline> gain;  ///< Over the other run.
};

// `with_blind` says whether the text alone was asked for.

/// For a terminal, in percent.
std::string results_table(std::span<const SplitResult> results, bool with_blind);
/// The contents of eval_results.json.
Json results_to_json(std::span<const SplitResult> results, bool with_blind);

struct Stratum {
  std::string label;
  size_t rows = 0;
  Estimate accuracy;  ///< At 0.5.
};

// Strata without rows are left out.

/// By the side of a square of the box's area: over the image's long side, or in pixels where sizes are unknown.
std::vector<Stratum> by_box_size(const SplitResult& result);
std::vector<Stratum> by_position_words(const SplitResult& result);

}  // namespace pathvg
