#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/core/files.h"

namespace pathvg::text {

/// CLIP's byte-level byte-pair encoding. It is no Tokenizer, because its id 0 is a real token and not padding.
class ClipTokenizer {
 public:
  using Vocabulary = std::unordered_map<std::string, int64_t>;

  /// `merges` are pairs of pieces with a space between, the one to apply first at the front.
  ClipTokenizer(Vocabulary vocabulary, const std::vector<std::string>& merges);
  static ClipTokenizer from_files(const fs::path& vocab_json, const fs::path& merges_txt);
  static ClipTokenizer from_tokenizer_json(const fs::path& file);

  /// The start marker, the text's tokens, and the end marker. A marker's name within the text is only text. Refuses a
  /// text of more than 10,000 bytes.
  [[nodiscard]] std::vector<int64_t> encode(std::string_view text) const;

 private:
  [[nodiscard]] std::vector<std::string> pieces_of(const std::string& word) const;
  [[nodiscard]] int64_t id_of(const std::string& piece) const;

  Vocabulary vocabulary_;
  std::unordered_map<std::string, size_t> merge_ranks_;
};

}  // namespace pathvg::text
