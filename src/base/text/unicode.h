#pragma once

#include <cstdint>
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

/// The text's code points as they are; none if it is not UTF-8.
std::u32string code_points(std::string_view text);

/// The text's code points in lower case, with each accent joined to its letter where Unicode has such a letter (NFC).
std::u32string composed_lower_case(std::string_view text);

enum class CharacterClass : uint8_t { letter, number, space, other };

/// The classes are those that regular expressions call \p{L}, \p{N} and \s.
CharacterClass class_of(char32_t point);

std::string to_utf8(std::u32string_view text);

}  // namespace pathvg::text
