#pragma once

#include <array>
#include <string>

#include "pathvg/core/json.h"

namespace pathvg {

/// All that a run must remember besides tensors.
struct TrainingState {
  int64_t step = 0;
  int64_t logged_step = 0;            ///< Of the last row of metrics; behind `step` if a stop cut validation short.
  std::array<double, 4> losses{};     ///< Summed since that row.
  std::array<double, 2> best{-1, 0};  ///< Acc@0.5 and mean IoU of checkpoint_best.
  int64_t total_steps = 0;
  int64_t global_batch = 0;
  std::string rows;  ///< The fingerprints of the training and validation splits.

  [[nodiscard]] std::string to_text() const;
  static TrainingState from_text(const std::string& text);
};

}  // namespace pathvg
