#include "base/core/strings.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/core/fail.h"

namespace pathvg {
namespace {

/// The Levenshtein distance, computed with one row of the usual table.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (const auto piece : std::views::split(text, separator)) pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    size_t space = text.starts_with("\u00A0") ? 2 : 0;
    if (text.starts_with("\u202F") || text.starts_with("\u2009")) space = 3;
    plain += space > 0 ? ' ' : text[0];
    text.remove_prefix(std::max<size_t>(space, 1));
  }
  return plain;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    // In UTF-8, the controls U+0080 to U+009F are the byte C2 and then their own number.
    const bool is_high_control =
        text[i] == '\xC2' && i + 1 < text.size() && (static_cast<uint8_t>(text[i + 1]) & 0xE0U) == 0x80;
    const auto byte = static_cast<uint8_t>(text[is_high_control ? ++i : i]);
    if (is_high_control || byte == 0x7F || (byte < 0x20 && byte != '\n' && byte != '\t')) {
      shown += fmt::format("\\u{:04x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string_view strip_bom(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text; }

void refuse_utf16(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) refuse("the text is UTF-16; save it as UTF-8");
}

std::vector<std::string> words_of(std::string_view text) {
  std::string spaced = with_plain_spaces(text);
  std::ranges::replace_if(spaced, [](char character) { return character >= '\t' && character <= '\r'; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

std::string single_spaced(std::string_view text) { return fmt::format("{}", fmt::join(words_of(text), " ")); }

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<double> parse_decimal(std::string_view text) {
  std::string with_point = with_plain_spaces(text);
  std::ranges::replace(with_point, ',', '.');
  return parse_number(with_point);
}

std::optional<std::string> close_match(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string lower = ascii_lower(word.substr(0, 100));
  std::vector<std::string> close;
  std::ranges::copy_if(candidates, std::back_inserter(close), [&](const std::string& name) {
    return edit_distance(lower, name) <= (lower.size() + 1) / 3 || (lower.size() >= 4 && name.starts_with(lower));
  });
  if (close.empty()) return std::nullopt;
  return std::ranges::min(close, {}, [&](const std::string& name) { return edit_distance(lower, name); });
}

std::string without_credentials(std::string_view url) {
  const size_t scheme = url.find("://");
  const size_t host = scheme == std::string_view::npos ? 0 : scheme + 3;
  // A password that was typed with a slash or a question mark in it still ends at the last @ before the host.
  const size_t first_at = url.find('@', host);
  const bool has_login =
      first_at != std::string_view::npos && std::min(url.find(':', host), first_at) < url.find('/', host);
  const size_t start = has_login ? url.rfind('@', url.find('/', first_at)) + 1 : host;
  return std::string(url.substr(0, host)) + std::string(url.substr(start, url.find('?', start) - start));
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string letters_and_digits(std::string_view text) {
  std::string letters = ascii_lower(with_plain_spaces(text));
  std::erase_if(letters, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
  return letters;
}

}  // namespace pathvg
