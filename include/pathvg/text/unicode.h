#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pathvg {

struct Normalization {
  bool lower_case = true;
  bool strip_accents = true;
  bool split_cjk = true;  ///< Each Chinese character is a word.
};

bool is_punctuation(char32_t point);
bool is_utf8(std::string_view text);

/// BERT's words: control characters go, spaces separate, and each punctuation mark stands alone.
std::vector<std::u32string> split_words(std::string_view text, const Normalization& normalization);

std::string to_utf8(std::u32string_view text);

}  // namespace pathvg
