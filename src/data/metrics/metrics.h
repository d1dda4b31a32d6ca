#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/core/json.h"
#include "data/splits/split.h"

namespace pathvg::metrics {

/// The IoU of each row's prediction with its box, and the figures computed from those.
class Metrics {
 public:
  Metrics(const datasets::Split& split, std::span<const ScoredBox> predictions);

  /// The share of rows whose IoU is strictly above the threshold.
  [[nodiscard]] double accuracy(double threshold) const;
  [[nodiscard]] double mean_iou() const;
  [[nodiscard]] const std::vector<double>& ious() const { return ious_; }
  /// An object with the keys count, Acc@0.50 to Acc@0.90 in steps of 0.05, and Mean_iou.
  [[nodiscard]] Json to_json() const;

 private:
  std::vector<double> ious_;
};

/// A baseline that never sees the image. Each row gets the median training box of its expression or, for an expression
/// that training lacks, of all rows. Boxes are scaled with their images where sizes are known.
std::vector<ScoredBox> predict_from_text_alone(const datasets::Split& train, const datasets::Split& test);

}  // namespace pathvg::metrics
