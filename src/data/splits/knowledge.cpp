#include "data/splits/knowledge.h"

#include <fmt/format.h>

#include <cmath>

#include "base/core/strings.h"

namespace pathvg::datasets {
namespace {

std::string join_key(const Annotation& row) {
  const Box box = as_pth_row(row).box;
  return fmt::format("{} {} {} {} {}", std::lround(box.x1), std::lround(box.y1), std::lround(box.x2),
                     std::lround(box.y2), letters_and_digits(row.expressions[0]));
}

}  // namespace

text::Glossary learn_glossary(const Split& split) {
  text::GlossaryLearner learner;
  for (const Annotation& row : split.rows) learner.add(row.expressions[0], row.knowledge);
  return learner.finish();
}

size_t fill_knowledge(Split& split, const text::Glossary& glossary) {
  size_t filled = 0;
  for (Annotation& row : split.rows) {
    if (row.has_knowledge()) continue;
    row.knowledge = glossary.explain(row.expressions[0]);
    if (row.has_knowledge()) ++filled;
  }
  return filled;
}

KnowledgeJoin::KnowledgeJoin(const Split& source) {
  for (const Annotation& row : source.rows) {
    if (row.has_knowledge()) knowledge_.try_emplace(join_key(row), row.knowledge);
  }
}

const std::vector<std::string>* KnowledgeJoin::find(const Annotation& row) const {
  const auto found = knowledge_.find(join_key(row));
  return found == knowledge_.end() ? nullptr : &found->second;
}

}  // namespace pathvg::datasets
