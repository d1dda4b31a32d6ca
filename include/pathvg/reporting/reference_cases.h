#pragma once

#include <string>
#include <vector>

#include "pathvg/core/json.h"
#include "pathvg/reporting/written_report.h"
#include "pathvg/reports/report_files.h"
#include "pathvg/tensors/tensor_map.h"

namespace pathvg::reporting {

/// The training slides, as two vectors each: what the model attended to, and the mean of the standardised features.
class ReferenceCases {
 public:
  /// embeddings: [slides, H]. means: [slides, D].
  ReferenceCases(std::vector<reports::SlideReport> reports, const Tensor& embeddings, const Tensor& means);
  /// Refuses parts that do not fit together, or that have other widths than these.
  ReferenceCases(const Json& description, const TensorMap& tensors, int64_t embedding_width, int64_t feature_width);
  [[nodiscard]] Json description() const;
  [[nodiscard]] TensorMap tensors() const { return {{"embeddings", embeddings_}, {"means", means_}}; }

  [[nodiscard]] std::vector<SimilarCase> most_similar(const Tensor& embedding, int64_t count) const;
  /// A slide's distance from the nearest training slide, divided by the distance within which 99% of those have a slide
  /// of another patient. So above 1, a slide is unlike the training set. It is 0 if that set has only one patient.
  [[nodiscard]] double novelty(const Tensor& mean) const;

 private:
  std::vector<reports::SlideReport> reports_;
  Tensor embeddings_;
  Tensor means_;
  double usual_distance_ = 0;
};

}  // namespace pathvg::reporting
