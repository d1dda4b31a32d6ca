#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pathvg::text {

struct Normalization {
  bool lower_case = true;
  bool strip_accents = true;
  bool split_cjk = true;  ///< Each Chinese character is a word.
};

bool is_punctuation(char32_t point);
bool is_utf8(std::string_view text);

/// Splits text into words as BERT does: control characters are dropped, spaces separate words, and each punctuation
/// mark is a word of its own.
std::vector<std::u32string> split_words(std::string_view text, const Normalization& normalization);

std::string to_utf8(std::u32string_view text);

}  // namespace pathvg::text
