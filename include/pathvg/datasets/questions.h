#pragma once

#include <string>
#include <vector>

#include "pathvg/datasets/split.h"
#include "pathvg/text/trained_texts.h"

namespace pathvg::datasets {

/// A split's rows, grouped by image and by text. Texts with the same text_key count as one.
struct SplitIndex {
  explicit SplitIndex(const Split& split);

  std::vector<std::vector<size_t>> rows_of_image;
  std::vector<size_t> image_of_row;
  std::vector<std::vector<size_t>> texts_of_row;  ///< The text of each of the row's expressions.
  /// The texts that are some row's first expression come first, and this has the first such row of each.
  std::vector<size_t> row_of_text;
};

/// One text asked of one image, with the full answer.
struct Question {
  size_t asked = 0;        ///< The row of Questions::asked that puts it to a model.
  size_t text = 0;         ///< An index into Questions::texts.
  std::vector<Box> truth;  ///< Empty if the text is absent from the image.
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
