#include "base/text/glossary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/text/position_words.h"
#include "base/text/unicode.h"

namespace pathvg::text {
namespace {

constexpr size_t max_term_words = 12;

/// Splits a text into lower-case words, dropping punctuation and a plural s.
std::vector<std::string> plain_words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::u32string& piece : split_words(text, {})) {
    std::string word = to_utf8(piece);
    if (is_punctuation(piece[0])) continue;
    if (word.size() > 3 && word.ends_with('s') && !word.ends_with("ss")) word.pop_back();
    words.push_back(std::move(word));
  }
  return words;
}

std::string key_of(std::span<const std::string> words) { return fmt::format("{}", fmt::join(words, " ")); }

bool is_filler(const std::string& word) {
  static const std::set<std::string> fillers{"a",  "an",   "and", "are", "at",  "by", "for",    "in",
                                             "is", "near", "of",  "on",  "the", "to", "toward", "with"};
  return fillers.contains(word);
}

/// The words of an expression before its first position word, without trailing fillers such as "in the".
std::string leading_phrase(std::vector<std::string> words) {
  words.erase(std::ranges::find_if(words, names_position), words.end());
  while (!words.empty() && is_filler(words.back())) words.pop_back();
  return key_of(words);
}

}  // namespace

std::string_view term_of(std::string_view sentence) {
  size_t end = std::string_view::npos;
  for (const char* separator : {" - ", " – ", " — ", ": "}) end = std::min(end, sentence.find(separator));
  return end == std::string_view::npos ? "" : trim(sentence.substr(0, end));
}

std::vector<std::string> content_words(std::string_view text) {
  std::vector<std::string> words = plain_words(text);
  std::erase_if(words, [](const std::string& word) { return is_filler(word) || names_position(word); });
  return words;
}

Glossary::Glossary(const Entries& entries) {
  for (const auto& [term, sentence] : entries) {
    const std::vector<std::string> words = plain_words(term);
    if (words.empty() || words.size() > max_term_words) continue;
    entries_[key_of(words)] = sentence;
    longest_term_ = std::max(longest_term_, words.size());
  }
}

Glossary Glossary::from_file(const fs::path& path) {
  const std::string text = with_plain_spaces(read_file(path));
  if (!is_utf8(text) || text.find('\0') != std::string::npos)
    refuse("{}: is not UTF-8 text; save it as UTF-8", path.string());
  Entries entries;
  for (size_t number = 0;
       const std::string& line : split(strip_bom(text), text.find('\n') == std::string::npos ? '\r' : '\n')) {
    ++number;
    const std::string_view sentence = trim(line);
    if (sentence.empty()) continue;
    const std::vector<std::string> words = plain_words(term_of(sentence));
    if (words.empty() || words.size() > max_term_words) {
      refuse("{}:{}: a line must be \"Term - description\", with a term of 1 to {} words", path.string(), number,
             max_term_words);
    }
    if (entries.try_emplace(key_of(words), sentence).first->second != sentence)
      refuse("{}:{}: \"{}\" is explained twice", path.string(), number, term_of(sentence));
  }
  if (entries.empty()) refuse("{}: has no terms", path.string());
  return Glossary(entries);
}

std::vector<std::string> Glossary::explain(std::string_view text) const {
  const std::vector<std::string> words = plain_words(text);
  std::vector<bool> taken(words.size());
  std::map<size_t, const std::string*> by_place;
  for (size_t length = std::min(longest_term_, words.size()); length > 0; --length) {
    for (size_t first = 0; first + length <= words.size(); ++first) {
      // Longer terms were matched first, so any match that overlaps this one covers its first or its last word.
      if (taken[first] || taken[first + length - 1]) continue;
      const auto found = entries_.find(key_of(std::span(words).subspan(first, length)));
      if (found == entries_.end()) continue;
      by_place[first] = &found->second;
      for (size_t word = first; word < first + length; ++word) taken[word] = true;
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [place, sentence] : by_place) {
    if (std::ranges::find(sentences, *sentence) == sentences.end()) sentences.push_back(*sentence);
  }
  return sentences;
}

void GlossaryLearner::add(std::string_view expression, std::span<const std::string> knowledge) {
  const std::vector<std::string> words = plain_words(expression);
  const std::string* first = nullptr;
  bool names_a_term = false;
  for (const std::string& sentence : knowledge) {
    const std::vector<std::string> term = plain_words(term_of(sentence));
    if (term.empty()) continue;
    ++of_terms_[key_of(term)][sentence];
    names_a_term = names_a_term || !std::ranges::search(words, term).empty();
    if (first == nullptr) first = &sentence;
  }
  if (first != nullptr && !names_a_term) ++of_phrases_[leading_phrase(words)][*first];
}

Glossary GlossaryLearner::finish() const {
  Glossary::Entries entries;
  const auto take_most_frequent = [&](const Counts& counts, int least) {
    for (const auto& [term, sentences] : counts) {
      const auto best = std::ranges::max_element(sentences, {}, [](const auto& entry) { return entry.second; });
      if (best->second >= least) entries.try_emplace(term, best->first);
    }
  };
  take_most_frequent(of_terms_, 1);
  take_most_frequent(of_phrases_, 2);
  return Glossary(entries);
}

}  // namespace pathvg::text
