#pragma once

#include "base/core/json.h"
#include "base/output/html.h"
#include "grounding/outlining/crops.h"
#include "ml/pipeline/training_set.h"

namespace pathvg::tasks {

/// The HTML report of a training run: its curves so far, and some augmented rows as the model sees them.
class TrainingReport {
 public:
  TrainingReport(const pipeline::TrainingSet& set, std::string summary);
  TrainingReport(const outlining::CropSet& crops, std::string summary);

  /// `metrics` are the rows of the run's metrics.jsonl.
  void write(const fs::path& path, const std::vector<Json>& metrics) const;

 private:
  std::string summary_;
  Html samples_;
  bool is_of_objects_ = false;
};

}  // namespace pathvg::tasks
