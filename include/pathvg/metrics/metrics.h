#pragma once

#include <span>
#include <string>
#include <vector>

#include "pathvg/core/json.h"
#include "pathvg/datasets/split.h"

namespace pathvg {

/// The IoU of each row's prediction with its box, and what follows from them.
class Metrics {
 public:
  Metrics(const Split& split, std::span<const ScoredBox> predictions);

  /// The share of rows whose IoU is strictly above the threshold.
  [[nodiscard]] double accuracy(double threshold) const;
  [[nodiscard]] double mean_iou() const;
  [[nodiscard]] const std::vector<double>& ious() const { return ious_; }
  /// count, Acc@0.50 to Acc@0.90, and Mean_iou.
  [[nodiscard]] Json to_json() const;

 private:
  std::vector<double> ious_;
};

/// What the text alone achieves: each row gets the median training box of its expression, or for an
/// expression that training lacks, of all rows. Boxes are scaled with their images where sizes are known.
std::vector<ScoredBox> predict_blind(const Split& train, const Split& test);

}  // namespace pathvg
