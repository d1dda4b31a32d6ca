#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/core/files.h"
#include "base/text/tokenizer.h"
#include "base/text/unicode.h"

namespace pathvg::text {

/// BERT's tokenizer. Text that spells a special token, such as "[SEP]", stays ordinary text.
class WordPiece final : public Tokenizer {
 public:
  /// A piece's id is its place in `vocabulary`, which starts with [PAD].
  WordPiece(std::vector<std::string> vocabulary, Normalization normalization);

  static WordPiece from_file(const fs::path& vocabulary, Normalization normalization = {});
  /// Builds an uncased vocabulary of the texts' recurring words, and of all their letters for spelling other words.
  static WordPiece from_texts(const std::vector<std::string>& texts);

  static std::shared_ptr<const Tokenizer> restore(std::vector<std::string> vocabulary, const Json& settings);

  [[nodiscard]] std::vector<int64_t> encode(std::string_view text) const override;
  [[nodiscard]] std::vector<int64_t> encode_segment(std::string_view text, size_t length) const override;
  [[nodiscard]] bool is_unknown(int64_t id) const override { return vocabulary_[id] == "[UNK]"; }
  [[nodiscard]] std::string kind() const override { return "wordpiece"; }
  [[nodiscard]] const std::vector<std::string>& vocabulary() const override { return vocabulary_; }
  [[nodiscard]] Json settings() const override;

 private:
  [[nodiscard]] std::vector<int64_t> encode_word(std::u32string_view word) const;

  std::vector<std::string> vocabulary_;
  Normalization normalization_;
  std::unordered_map<std::string, int64_t> ids_;
};

}  // namespace pathvg::text
