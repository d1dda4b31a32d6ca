#pragma once

#include "apps/experiments/evaluation.h"
#include "ml/dist/group.h"

namespace pathvg::experiments {

struct ObjectEvaluation {
  Json results;        ///< The contents of eval_results.json.
  std::string tables;  ///< For a terminal.
  /// Writes the results, the report and each split's objects into the output folder.
  std::function<void()> write;
};

/// Scores an objects model. Only the main rank's result is filled in.
ObjectEvaluation evaluate_objects(const EvalSettings& settings, const dist::Group& group);

}  // namespace pathvg::experiments
