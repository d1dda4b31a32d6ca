#include "base/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/core/fail.h"

namespace pathvg::text {
namespace {

using CodePoint = utf8proc_int32_t;

/// A text's code points. If its bytes are not UTF-8, there are none and `valid` is false.
struct Decoded {
  std::vector<CodePoint> points;
  bool valid = false;
};

Decoded decode(std::string_view text, bool decompose) {
  const auto run = [&](std::vector<CodePoint>& into) {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), into.data(),
                              std::ssize(into), static_cast<utf8proc_option_t>(decompose ? UTF8PROC_DECOMPOSE : 0));
  };
  Decoded decoded;
  const auto length = run(decoded.points);  // Given an empty buffer, utf8proc only counts the code points.
  if (length < 0) return decoded;
  decoded.points.resize(length + 1);
  run(decoded.points);
  decoded.points.pop_back();
  decoded.valid = true;
  return decoded;
}

bool is_separator(CodePoint point) {
  const auto category = utf8proc_category(point);
  return point == '\t' || point == '\n' || point == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool is_invisible(CodePoint point) {
  return point == 0xFFFD || utf8proc_category(point) >= UTF8PROC_CATEGORY_CC;  // Cc, Cf, Cs and Co.
}

bool is_cjk(CodePoint point) {
  constexpr std::array<std::pair<CodePoint, CodePoint>, 6> blocks{{{0x3400, 0x4DBF},
                                                                   {0x4E00, 0x9FFF},
                                                                   {0xF900, 0xFAFF},
                                                                   {0x20000, 0x2A6DF},
                                                                   {0x2A700, 0x2CEAF},
                                                                   {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(blocks, [&](const auto& block) { return point >= block.first && point <= block.second; });
}

std::u32string lower_case_of(CodePoint point) {
  // U+0130 is the only letter whose lower case is two code points: "i" and a combining dot.
  return point == 0x130 ? U"i\u0307" : std::u32string(1, utf8proc_tolower(point));
}

}  // namespace

bool is_punctuation(char32_t point) {
  const auto category = utf8proc_category(static_cast<CodePoint>(point));
  const bool ascii_symbol = point < 128 && category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO;
  return ascii_symbol || (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO);
}

bool is_utf8(std::string_view text) { return decode(text, false).valid; }

std::vector<std::u32string> split_words(std::string_view text, const Normalization& normalization) {
  const Decoded decoded = decode(text, normalization.strip_accents);
  if (!decoded.valid) refuse("the text is not UTF-8");
  std::vector<std::u32string> words;
  bool in_word = false;
  for (const CodePoint point : decoded.points) {
    if (is_separator(point)) {
      in_word = false;
      continue;
    }
    if (is_invisible(point) || (normalization.strip_accents && utf8proc_category(point) == UTF8PROC_CATEGORY_MN))
      continue;
    const bool stands_alone = is_punctuation(point) || (normalization.split_cjk && is_cjk(point));
    if (stands_alone || !in_word) words.emplace_back();
    words.back() += normalization.lower_case ? lower_case_of(point) : std::u32string(1, point);
    in_word = !stands_alone;
  }
  return words;
}

std::u32string code_points(std::string_view text) {
  const Decoded decoded = decode(text, false);
  return {decoded.points.begin(), decoded.points.end()};
}

std::u32string composed_lower_case(std::string_view text) {
  Decoded decoded = decode(text, true);
  if (!decoded.valid) refuse("the text is not UTF-8");
  decoded.points.resize(utf8proc_normalize_utf32(decoded.points.data(), std::ssize(decoded.points),
                                                 static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE)));
  std::u32string lower;
  for (const CodePoint point : decoded.points) lower += lower_case_of(point);
  return lower;
}

CharacterClass class_of(char32_t point) {
  const auto category = utf8proc_category(static_cast<CodePoint>(point));
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) return CharacterClass::letter;
  if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) return CharacterClass::number;
  const bool is_space = is_separator(static_cast<CodePoint>(point)) || point == '\v' || point == '\f' || point == 0x85;
  return is_space ? CharacterClass::space : CharacterClass::other;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (const char32_t point : text) {
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto length = utf8proc_encode_char(static_cast<CodePoint>(point), encoded.data());
    bytes.append(encoded.begin(), encoded.begin() + length);
  }
  return bytes;
}

}  // namespace pathvg::text
