#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/splits/questions.h"
#include "ml/pipeline/options.h"
#include "ml/pipeline/sample.h"

namespace pathvg::pipeline {

/// Makes augmented samples from a training split. A sample depends only on the seed, the epoch and the row, so it is
/// the same for any number of threads and ranks. Several threads may use the set at once.
class TrainingSet {
 public:
  /// The split's images must have been located, and the split must outlive the set.
  TrainingSet(const datasets::Split& split, int canvas, AugmentationOptions augmentation, uint64_t seed);

  /// The number of samples in an epoch. There is one for each row, unless the split is exhaustive. Its images then take
  /// turns, so that crowded ones do not dominate, and a small set is repeated within the epoch.
  [[nodiscard]] size_t size() const;
  /// The samples' indices, shuffled.
  [[nodiscard]] std::vector<size_t> order(int64_t epoch) const;
  [[nodiscard]] Sample sample(size_t index, int64_t epoch) const;
  /// At most how many different canvases the samples show. Returns nothing if the augmentation makes each one new.
  [[nodiscard]] std::optional<size_t> distinct_canvases() const;
  /// The line of the split's file that the sample's row, or its image's first row, is on.
  [[nodiscard]] size_t line_of(size_t index) const;
  [[nodiscard]] const datasets::Split& split() const { return *split_; }

 private:
  /// The row's expressions that training uses: all of them, or only the first without aug_expression.
  [[nodiscard]] std::span<const std::string> expressions_of(const datasets::Annotation& row) const;

  /// A text to ask: one of a row's expressions. The row may be of another image.
  struct Wording {
    size_t row = 0;
    size_t expression = 0;
  };
  /// The texts to ask of an image, each different from the others. `own` comes first, if there is one.
  [[nodiscard]] std::vector<Wording> choose_texts(size_t image, std::optional<Wording> own, Random& random) const;
  [[nodiscard]] size_t text_of(Wording wording) const { return index_.texts_of_row[wording.row][wording.expression]; }
  /// The boxes on the image that answer the text, in the file's pixels. The box of the wording's row comes first.
  [[nodiscard]] std::vector<Box> targets_of(size_t image, Wording wording) const;
  [[nodiscard]] std::vector<Box> rejected_in(size_t image, Wording wording) const;
  [[nodiscard]] std::vector<Box> related_to(size_t image, Wording wording) const;
  [[nodiscard]] bool answers(size_t row, Wording wording) const;
  [[nodiscard]] Scene scene(size_t image, std::span<const Wording> wordings, std::optional<int> long_side) const;

  const datasets::Split* split_;
  int canvas_;
  AugmentationOptions augmentation_;
  uint64_t seed_;
  datasets::SplitIndex index_;
};

/// Makes samples without augmentation, for evaluation. Consecutive rows of the same image share its pixels, so that it
/// is decoded and encoded only once.
std::vector<Sample> plain_samples(std::span<const datasets::Annotation> rows, int canvas);

}  // namespace pathvg::pipeline
