#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/text/trained_texts.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// A split's rows, grouped by image and by text. Texts with the same text_key count as one.
struct SplitIndex {
  explicit SplitIndex(const Split& split);

  std::vector<std::vector<size_t>> rows_of_image;
  std::vector<size_t> image_of_row;
  std::vector<std::vector<size_t>> texts_of_row;  ///< The text of each of the row's expressions.
  /// The texts that are some row's first expression come first, and this has the first such row of each.
  std::vector<size_t> row_of_text;
  std::vector<std::vector<Box>> unknown_in_image;  ///< Where nobody has said what there is.

  /// Whether an exhaustive split says all there is to say of the text in that image.
  [[nodiscard]] bool was_looked_for(size_t image, size_t text) const { return !unlabelled_.contains({image, text}); }

 private:
  std::set<std::pair<size_t, size_t>> unlabelled_;
};

/// One text asked of one image, with the full answer.
struct Question {
  size_t asked = 0;               ///< The row of Questions::asked that puts it to a model.
  size_t text = 0;                ///< An index into Questions::texts.
  std::vector<Box> truth;         ///< Empty if the text is absent from the image.
  std::vector<Box> unknown = {};  ///< As in Annotation, and so is the next.
  std::vector<Box> rejected = {};

  /// Whether anybody has said what lies at the centre of this box, so that it can be called right or wrong.
  [[nodiscard]] bool can_judge(const Box& found) const;
};

/// What evaluation asks of a split: each row's first expression or, in an exhaustive split, every text of every image.
struct Questions {
  explicit Questions(const Split& split);

  Split asked;                       ///< A row for each different input to the model. Its box means nothing.
  std::vector<size_t> asked_of_row;  ///< For each of the split's rows, its row in `asked`.
  std::vector<std::string> texts;
  std::vector<Question> all;

  /// How many boxes an answer needs room for: COCO's 100, or twice the most targets that any question has.
  [[nodiscard]] int boxes_wanted() const;
};

/// What a model that trains on the split will have been asked.
text::TrainedTexts trained_texts(const Split& split);

}  // namespace pathvg::datasets
