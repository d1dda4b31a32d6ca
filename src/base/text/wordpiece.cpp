#include "base/text/wordpiece.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "base/core/fail.h"
#include "base/core/options.h"
#include "base/core/strings.h"

namespace pathvg::text {
namespace {

constexpr size_t max_word_letters = 100;

OptionSet normalization_settings(Normalization& normalization) {
  OptionSet set;
  set.add("lower_case", &normalization.lower_case, "");
  set.add("strip_accents", &normalization.strip_accents, "");
  set.add("split_cjk", &normalization.split_cjk, "");
  return set;
}

}  // namespace

WordPiece::WordPiece(std::vector<std::string> vocabulary, Normalization normalization)
    : vocabulary_(std::move(vocabulary)), normalization_(normalization) {
  ids_.reserve(vocabulary_.size());
  for (int64_t id = 0; const std::string& piece : vocabulary_) ids_[piece] = id++;
  for (const char* special : {"[PAD]", "[UNK]", "[CLS]", "[SEP]"}) {
    if (!ids_.contains(special))
      refuse("the vocabulary lacks {}; it must be a BERT vocab.txt, one piece a line", special);
  }
  if (ids_["[PAD]"] != 0) refuse("the vocabulary must start with [PAD]");
}

WordPiece WordPiece::from_file(const fs::path& vocabulary, Normalization normalization) {
  const std::string text = read_file(vocabulary);
  if (!is_utf8(text)) refuse("{}: the text is not UTF-8", vocabulary.string());
  std::vector<std::string> pieces = split(trim(strip_bom(text)), '\n');
  for (std::string& piece : pieces) piece = std::string(trim(piece));
  return within(vocabulary.string(), [&] { return WordPiece(std::move(pieces), normalization); });
}

WordPiece WordPiece::from_texts(const std::vector<std::string>& texts) {
  // Rarer words are spelt out, which trains the letters that an unseen word will need.
  constexpr int fewest_uses = 3;
  std::map<std::u32string, int> uses;
  for (const std::string& text : texts) {
    for (std::u32string& word : split_words(text, {})) ++uses[std::move(word)];
  }
  std::set<std::string> pieces;
  for (const auto& [word, count] : uses) {
    if (count >= fewest_uses && word.size() <= max_word_letters) pieces.insert(to_utf8(word));
    for (const char32_t& letter : word) pieces.insert({to_utf8({&letter, 1}), "##" + to_utf8({&letter, 1})});
  }
  std::vector<std::string> vocabulary{"[PAD]", "[UNK]", "[CLS]", "[SEP]"};
  vocabulary.insert(vocabulary.end(), pieces.begin(), pieces.end());
  return {std::move(vocabulary), {}};
}

std::shared_ptr<const Tokenizer> WordPiece::restore(std::vector<std::string> vocabulary, const Json& settings) {
  Normalization normalization;
  normalization_settings(normalization).assign(settings);
  return std::make_shared<WordPiece>(std::move(vocabulary), normalization);
}

Json WordPiece::settings() const {
  Normalization normalization = normalization_;
  return normalization_settings(normalization).values();
}

/// Splits a word into pieces, longest match first. If some part matches nothing, the whole word is unknown.
std::vector<int64_t> WordPiece::encode_word(std::u32string_view word) const {
  if (word.size() > max_word_letters) return {ids_.at("[UNK]")};
  std::vector<int64_t> ids;
  while (!word.empty()) {
    size_t length = word.size();
    for (; length > 0; --length) {
      const auto found = ids_.find((ids.empty() ? "" : "##") + to_utf8(word.substr(0, length)));
      if (found == ids_.end()) continue;
      ids.push_back(found->second);
      break;
    }
    if (length == 0) return {ids_.at("[UNK]")};
    word.remove_prefix(length);
  }
  return ids;
}

std::vector<int64_t> WordPiece::encode(std::string_view text) const {
  std::vector<int64_t> ids;
  for (const std::u32string& word : split_words(text, normalization_)) {
    std::ranges::copy(encode_word(word), std::back_inserter(ids));
  }
  return ids;
}

std::vector<int64_t> WordPiece::encode_segment(std::string_view text, size_t length) const {
  std::vector<int64_t> ids = encode(text);
  ids.resize(std::min(ids.size(), length - 2));
  ids.insert(ids.begin(), ids_.at("[CLS]"));
  ids.push_back(ids_.at("[SEP]"));
  ids.resize(length, 0);
  return ids;
}

}  // namespace pathvg::text
