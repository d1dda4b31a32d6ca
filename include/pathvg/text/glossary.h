#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "pathvg/core/files.h"

namespace pathvg {

/// Knowledge sentences, of the form "Term - description", by their terms.
class Glossary {
 public:
  using Entries = std::map<std::string, std::string>;

  Glossary() = default;
  /// From terms, in any spelling, to whole sentences.
  explicit Glossary(const Entries& entries);
  /// A text file with one "Term - description" a line.
  static Glossary from_file(const fs::path& path);

  /// A sentence for each term in the text, in the text's order. Where terms overlap, the longest wins.
  /// Letter case, accents, punctuation and a plural s make no difference.
  [[nodiscard]] std::vector<std::string> explain(std::string_view text) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
  size_t longest_term_ = 0;  // In words.
};

/// Gives each term its most frequent sentence. A recurring phrase that names none of its own terms
/// ("white blood cell", explained as "Leukocyte - ...") becomes a term too.
class GlossaryLearner {
 public:
  void add(std::string_view expression, std::span<const std::string> knowledge);
  [[nodiscard]] Glossary finish() const;

 private:
  using Counts = std::map<std::string, std::map<std::string, int>>;
  Counts of_terms_;
  Counts of_phrases_;
};

/// The words that could tell one kind of thing from another: no position words, articles or prepositions.
std::vector<std::string> content_words(std::string_view text);
/// What a knowledge sentence explains; empty if it is not of the form "Term - description".
std::string_view term_of(std::string_view sentence);

}  // namespace pathvg
