#pragma once

#include <span>
#include <vector>

#include "pathvg/datasets/options.h"
#include "pathvg/pipeline/sample.h"
#include "pathvg/datasets/split.h"

namespace pathvg {

/// A training split as an endless run of augmented samples. Each depends only on the seed, the epoch and
/// the row, so on neither threads nor ranks. Several threads may use it at once.
class TrainingSet {
 public:
  /// The split's images must have been located, and the split must outlive the set.
  TrainingSet(const Split& split, int canvas, AugmentationOptions augmentation, uint64_t seed);

  /// The rows' indices, shuffled.
  [[nodiscard]] std::vector<size_t> order(int64_t epoch) const;
  [[nodiscard]] Sample sample(size_t row, int64_t epoch) const;
  [[nodiscard]] const Split& split() const { return *split_; }

 private:
  /// Those of the row that training uses.
  [[nodiscard]] std::span<const std::string> expressions_of(const Annotation& row) const;
  [[nodiscard]] Scene scene(size_t row, size_t expression, std::optional<int> long_side) const;

  const Split* split_;
  int canvas_;
  AugmentationOptions augmentation_;
  uint64_t seed_;
  std::vector<std::vector<size_t>> rows_of_image_;
  std::vector<size_t> image_of_row_;
};

/// An expression of the row, then its knowledge.
std::vector<std::string> texts_of(const Annotation& row, size_t expression = 0);
/// The rows as evaluation sees them. Neighbours of one image share its pixels, so it is decoded and encoded once.
std::vector<Sample> plain_samples(std::span<const Annotation> rows, int canvas);

}  // namespace pathvg
