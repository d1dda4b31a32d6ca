#pragma once

#include "base/core/json.h"
#include "base/output/html.h"
#include "ml/pipeline/training_set.h"

namespace pathvg::tasks {

/// The HTML report of a training run: its curves so far, and some augmented rows as the model sees them.
class TrainingReport {
 public:
  TrainingReport(const pipeline::TrainingSet& set, std::string summary);

  /// `metrics` are the rows of the run's metrics.jsonl.
  void write(const fs::path& path, const std::vector<Json>& metrics) const;

 private:
  std::string summary_;
  Html samples_;
};

}  // namespace pathvg::tasks
