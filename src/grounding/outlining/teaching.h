#pragma once

#include "data/objects/namer.h"
#include "data/splits/split.h"
#include "grounding/outlining/finder.h"

namespace pathvg::outlining {

struct MatchedExamples {
  std::vector<objects::Example> examples = {};
  std::vector<std::string> given = {};  ///< The text of each row that is meant as one object, matched or not.
  /// The rows that stand for no object, each with the reason.
  std::vector<std::pair<datasets::Annotation, std::string>> unmatched = {};
};

/// Finds the object at each row's centroid. It reads only the tiles around them, so a row's image may be a whole slide.
/// The images must have been located.
MatchedExamples match_examples(const ObjectFinder& finder, const std::vector<datasets::Annotation>& rows);

/// Writes the model of `checkpoint` with this namer in place of any earlier one.
void write_taught_model(const fs::path& checkpoint, const objects::Namer& namer, const fs::path& file);

}  // namespace pathvg::outlining
