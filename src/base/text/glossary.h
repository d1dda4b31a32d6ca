#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/core/files.h"

namespace pathvg::text {

/// Maps terms to the knowledge sentences that explain them. A sentence has the form "Term - description".
class Glossary {
 public:
  using Entries = std::map<std::string, std::string>;

  Glossary() = default;
  /// `entries` maps terms, in any spelling, to whole sentences.
  explicit Glossary(const Entries& entries);
  /// Reads a text file that has one "Term - description" on each line.
  static Glossary from_file(const fs::path& path);

  /// Finds a sentence for each term in the text, in the text's order. Where terms overlap, the longest wins. Letter
  /// case, accents, punctuation and a plural s make no difference.
  [[nodiscard]] std::vector<std::string> explain(std::string_view text) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
  size_t longest_term_ = 0;  // In words.
};

/// Learns a glossary from annotated rows, giving each term its most frequent sentence. A recurring phrase that contains
/// none of the terms in its own knowledge ("white blood cell", explained as "Leukocyte - ...") becomes a term too.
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
/// The term that a knowledge sentence explains, or an empty text if it is not of the form "Term - description".
std::string_view term_of(std::string_view sentence);

}  // namespace pathvg::text
