#pragma once

#include "base/text/glossary.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

text::Glossary learn_glossary(const Split& split);
/// Fills in the rows that have no knowledge, and returns how many gained some.
size_t fill_knowledge(Split& split, const text::Glossary& glossary);

/// Finds a row's knowledge in another release of the same rows, whose images may have other names.
/// Rows match by their box and their expression's letters and digits.
class KnowledgeJoin {
 public:
  /// Indexes the rows of `source` that have knowledge.
  explicit KnowledgeJoin(const Split& source);
  /// The knowledge of the matching row. Returns null if the source has no such row, or no knowledge for it.
  [[nodiscard]] const std::vector<std::string>* find(const Annotation& row) const;

 private:
  std::map<std::string, std::vector<std::string>> knowledge_;
};

}  // namespace pathvg::datasets
