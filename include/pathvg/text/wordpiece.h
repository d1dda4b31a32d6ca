#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "pathvg/core/files.h"
#include "pathvg/text/unicode.h"

namespace pathvg {

/// BERT's tokenizer. Text that spells a special token, such as "[SEP]", stays ordinary text.
class WordPiece {
 public:
  /// A piece's id is its place in `vocabulary`, which starts with [PAD].
  WordPiece(std::vector<std::string> vocabulary, Normalization normalization);

  static WordPiece from_file(const fs::path& vocabulary, Normalization normalization = {});
  /// An uncased vocabulary of the texts' recurring words, and of all their letters for spelling other words.
  static WordPiece from_texts(const std::vector<std::string>& texts);

  [[nodiscard]] std::vector<int64_t> encode(std::string_view text) const;
  /// Exactly `length` ids: [CLS], as many pieces as fit, [SEP], then zeros.
  [[nodiscard]] std::vector<int64_t> encode_segment(std::string_view text, size_t length) const;

  [[nodiscard]] const std::vector<std::string>& vocabulary() const { return vocabulary_; }
  [[nodiscard]] const Normalization& normalization() const { return normalization_; }

 private:
  [[nodiscard]] std::vector<int64_t> encode_word(std::u32string_view word) const;

  std::vector<std::string> vocabulary_;
  Normalization normalization_;
  std::unordered_map<std::string, int64_t> ids_;
};

}  // namespace pathvg
