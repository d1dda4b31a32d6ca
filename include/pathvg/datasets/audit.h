#pragma once

#include <span>

#include "pathvg/datasets/options.h"
#include "pathvg/datasets/split.h"
#include "pathvg/text/wordpiece.h"

// What can be told about a data set before any training.

namespace pathvg {

/// One kind of fault, with a message for each case.
struct Finding {
  std::string key;
  std::string what;  ///< Follows the number of cases.
  bool stops_work = false;
  std::vector<std::string> cases = {};
};

/// A split, and the SHA-256 of each row's image: empty where that cannot be read.
struct InspectedSplit {
  Split split;
  std::vector<std::string> digests;
};

/// Looks for every image and decodes it, on `workers` threads. Sets each row's size, and clips its box.
InspectedSplit inspect_images(Split split, const DataOptions& data, int workers, std::vector<Finding>& findings);

/// Images and groups of `own` that one of the `others` has too.
std::vector<Finding> find_overlap(const InspectedSplit& own, std::span<const InspectedSplit> others);

/// Sentences of which a model with this input reads only the start.
Finding find_truncated(const Split& split, const WordPiece& tokenizer, const InputOptions& input);

/// Expressions of which the tokenizer does not know at least half the pieces, as with another language.
Finding find_unknown_texts(const Split& split, const WordPiece& tokenizer);

/// Rows that ask the same of one image, and have different boxes.
struct Ambiguity {
  size_t groups = 0;
  size_t rows = 0;
  double ceiling = 1;  ///< The share of rows whose box one answer to each question can be.
};

Ambiguity measure_ambiguity(const Split& split);

}  // namespace pathvg
