#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pathvg {

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
/// In lower case, and without ASCII spaces and punctuation.
std::string letters_and_digits(std::string_view text);
/// Empty pieces are kept, but an empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
/// Without a leading UTF-8 byte-order mark.
std::string_view strip_bom(std::string_view text);
/// Refuses text that starts with the byte-order mark of UTF-16.
void refuse_utf16(std::string_view text);

/// The finite number that the whole text spells, if it does.
std::optional<double> parse_number(std::string_view text);

/// The candidate at the least edit distance.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);
/// The variable's value; empty if it is not set.
std::string environment(const char* name);

}  // namespace pathvg
