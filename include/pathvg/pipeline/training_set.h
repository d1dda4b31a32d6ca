#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pathvg/datasets/split.h"
#include "pathvg/pipeline/options.h"
#include "pathvg/pipeline/sample.h"

namespace pathvg::pipeline {

/// Makes augmented samples from a training split. A sample depends only on the seed, the epoch and the row, so it is
/// the same for any number of threads and ranks. Several threads may use the set at once.
class TrainingSet {
 public:
  /// The split's images must have been located, and the split must outlive the set.
  TrainingSet(const datasets::Split& split, int canvas, AugmentationOptions augmentation, uint64_t seed);

  /// The rows' indices, shuffled.
  [[nodiscard]] std::vector<size_t> order(int64_t epoch) const;
  [[nodiscard]] Sample sample(size_t row, int64_t epoch) const;
  [[nodiscard]] const datasets::Split& split() const { return *split_; }

 private:
  /// The row's expressions that training uses: all of them, or only the first without aug_expression.
  [[nodiscard]] std::span<const std::string> expressions_of(const datasets::Annotation& row) const;
  [[nodiscard]] Scene scene(size_t row, size_t expression, std::optional<int> long_side) const;

  const datasets::Split* split_;
  int canvas_;
  AugmentationOptions augmentation_;
  uint64_t seed_;
  std::vector<std::vector<size_t>> rows_of_image_;
  std::vector<size_t> image_of_row_;
};

/// Makes samples without augmentation, for evaluation. Consecutive rows of the same image share its pixels, so that it
/// is decoded and encoded only once.
std::vector<Sample> plain_samples(std::span<const datasets::Annotation> rows, int canvas);

}  // namespace pathvg::pipeline
