#pragma once

#include "apps/reports/report_files.h"
#include "apps/reports/written_report.h"
#include "ml/tensors/tensor_map.h"

// What a new slide is compared with.

namespace pathvg::reports {

/// The mean of each training slide's standardised features. It says nothing of whose they are.
struct TrainingSpread {
  /// means: [slides, D], in the order of the reports.
  static TrainingSpread of(std::span<const SlideReport> reports, const Tensor& means);

  /// A slide's distance from the nearest training slide, divided by `usual_distance`. So above 1, a slide is unlike the
  /// training set. It is 0 if that set has only one patient.
  [[nodiscard]] double novelty(const Tensor& mean) const;

  Tensor means;
  double usual_distance = 0;  ///< Within it, 99% of the training slides have a slide of another patient.
};

/// The training slides by name, with their reports. No checkpoint of version 2 holds them.
struct NamedCases {
  [[nodiscard]] std::vector<SimilarCase> most_similar(const Tensor& embedding, int64_t count) const;

  std::vector<SlideReport> reports;
  Tensor embeddings;  ///< [slides, H]: what the model attended to.
};

}  // namespace pathvg::reports
