#pragma once

#include "pathvg/pipeline/training_set.h"
#include "pathvg/render/html.h"

namespace pathvg {

/// A run's page: its curves so far, and rows as the model sees them.
class TrainingReport {
 public:
  TrainingReport(const TrainingSet& set, std::string summary);

  /// `metrics` is the run's metrics.jsonl.
  void write(const fs::path& path, const fs::path& metrics) const;

 private:
  std::string summary_;
  Html samples_;
};

}  // namespace pathvg
