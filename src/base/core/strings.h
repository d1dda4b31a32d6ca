#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pathvg {

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
/// Puts ASCII letters in lower case, and drops ASCII spaces and punctuation. Bytes outside ASCII are kept.
std::string letters_and_digits(std::string_view text);
/// Splits a text at each separator. Empty pieces are kept, but an empty text gives no pieces.
std::vector<std::string> split(std::string_view text, char separator);
/// Turns the no-break and thin spaces of text pasted from a web page into ordinary ones.
std::string with_plain_spaces(std::string_view text);
/// The pieces of a text between white space.
std::vector<std::string> words_of(std::string_view text);
/// Those pieces on one line, with one space between them.
std::string single_spaced(std::string_view text);
/// Spells out control characters other than line ends and tabs, as JSON does, so that they cannot steer a terminal.
std::string printable(std::string_view text);

/// Drops a leading UTF-8 byte-order mark.
std::string_view strip_bom(std::string_view text);
/// Refuses text that starts with the byte-order mark of UTF-16.
void refuse_utf16(std::string_view text);

/// Parses the whole text, apart from surrounding spaces, as a finite number. Returns nothing if it is not one.
std::optional<double> parse_number(std::string_view text);

/// Parses a number whose decimal mark is a point or a comma.
std::optional<double> parse_decimal(std::string_view text);

/// The candidate that a misspelt word most likely stands for. Returns nothing unless a candidate is within a few edits
/// of the word, or begins with it.
std::optional<std::string> close_match(std::string_view word, const std::vector<std::string>& candidates);
/// An address as it may be shown: without a user name and password, and without its query, which may hold a key.
std::string without_credentials(std::string_view url);

/// An environment variable's value, or an empty string if it is not set.
std::string environment(const char* name);

}  // namespace pathvg
