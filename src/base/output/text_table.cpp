#include "base/output/text_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace pathvg {
namespace {

/// In UTF-8, every byte that does not start with the bits 10 begins a character.
size_t count_characters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string text_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], count_characters(row[column]));
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    table += fmt::format("{:{}}", row[0], widths[0]);
    for (size_t column = 1; column < row.size(); ++column)
      table += fmt::format("  {:>{}}", row[column], widths[column]);
    table += '\n';
  }
  return table;
}

}  // namespace pathvg
