#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::train {

/// All that a run must remember besides tensors.
struct TrainingState {
  int64_t step = 0;
  /// The step of the last row of metrics. A stop during validation leaves it behind `step`.
  int64_t logged_step = 0;
  std::vector<double> losses = {};    ///< Each loss, summed over the steps since that row.
  std::array<double, 2> best{-1, 0};  ///< The validation score of checkpoint_best.
  int64_t total_steps = 0;
  int64_t global_batch = 0;
  std::string rows = {};  ///< The fingerprints of the training and validation splits.
  /// The training time that counts against max_minutes. It stays 0 without that limit, so that equal runs save equal
  /// files.
  double seconds = 0;
  int64_t thaw_step = -1;  ///< Where max_minutes has moved the thaw to; -1 without that limit.

  [[nodiscard]] std::string to_text() const;
  static TrainingState from_text(const std::string& text);
};

}  // namespace pathvg::train
