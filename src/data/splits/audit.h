#pragma once

#include <span>

#include "base/text/tokenizer.h"
#include "data/splits/options.h"
#include "data/splits/split.h"

// Checks that can be made on a data set before any training.

namespace pathvg::datasets {

/// One kind of fault, with a message for each case.
struct Finding {
  std::string key;
  std::string what;  ///< Describes the fault, in words that follow the number of cases in the report.
  bool is_fatal = false;
  std::vector<std::string> cases = {};
};

/// A split, and the SHA-256 of each row's image: empty where that cannot be read.
struct InspectedSplit {
  Split split;
  std::vector<std::string> digests;
};

/// Looks for every image and decodes it, on `workers` threads. Sets each row's size, and clips its box.
InspectedSplit inspect_images(Split split, const DataOptions& data, int workers, std::vector<Finding>& findings);

/// Finds the images and groups of `own` that one of the `others` has too.
std::vector<Finding> find_overlap(const InspectedSplit& own, std::span<const InspectedSplit> others);

/// Finds the texts that a model would cut short, if it keeps `max_tokens` tokens of each and reads `knowledge_segments`
/// knowledge sentences of each row.
Finding find_truncated(const Split& split, const text::Tokenizer& tokenizer, int max_tokens, int knowledge_segments);

/// Finds the expressions in which at least half of the pieces are unknown to the tokenizer, as with another language.
Finding find_unknown_texts(const Split& split, const text::Tokenizer& tokenizer);

/// Counts the rows that have the same image and texts but different boxes, so that no model can get them all right.
struct Ambiguity {
  /// The sets of rows that share a question but not a box.
  size_t groups = 0;
  size_t rows = 0;
  double ceiling = 1;  ///< The largest share of rows whose box can be hit exactly, with one answer to each question.
};

Ambiguity measure_ambiguity(const Split& split);

}  // namespace pathvg::datasets
