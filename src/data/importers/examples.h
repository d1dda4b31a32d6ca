#pragma once

#include "data/splits/split.h"

namespace pathvg::datasets {

struct ExampleSource {
  fs::path examples;    ///< A table of points, a file of annotations, or the folder of a review.
  fs::path image_base;  ///< Where the images are, if not beside the examples.
  fs::path slide;       ///< The slide of a file of annotations, if it has another name, or those of a review.
  double mpp = 0;       ///< 0 is the table's or the slide's own.
};

/// A row for each example, with its image located.
std::vector<Annotation> read_examples(const ExampleSource& source);

}  // namespace pathvg::datasets
