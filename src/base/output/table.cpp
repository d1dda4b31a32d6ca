#include "base/output/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace pathvg {
namespace {

/// In UTF-8, every byte that does not start with the bits 10 begins a character.
size_t count_characters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string csv_text(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_cell(const Column& column, const Json& value) {
  if (value.is_string()) return column.holds_keywords ? value.get<std::string>() : csv_text(value.get<std::string>());
  if (value.is_number_float() && !column.fractions.empty())
    return fmt::format(fmt::runtime(column.fractions), value.get<double>());
  return value.is_null() ? "" : value.dump();
}

}  // namespace

std::string text_table(const Cells& cells) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : cells) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], count_characters(row[column]));
  }
  std::string table;
  for (const std::vector<std::string>& row : cells) {
    table += fmt::format("{:{}}", row[0], widths[0]);
    for (size_t column = 1; column < row.size(); ++column)
      table += fmt::format("  {:>{}}", row[column], widths[column]);
    table += '\n';
  }
  return table;
}

bool Table::has_column(const std::string& name) const { return std::ranges::count(columns_, name, &Column::name) > 0; }

void Table::add(const Json& row) {
  rows_.emplace_back();
  for (const Column& column : columns_) rows_.back().push_back(row.value(column.name, Json()));
}

std::string Table::csv_header() const {
  std::vector<std::string> cells;
  // A heading may be the user's text, from a manifest.
  for (const Column& column : columns_) {
    const bool is_plain = column.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    cells.push_back(is_plain ? column.name : csv_text(column.name));
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string Table::csv_line(const std::vector<Json>& row) const {
  std::vector<std::string> cells(columns_.size());
  std::ranges::transform(columns_, row, cells.begin(), csv_cell);
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string Table::to_csv() const {
  std::string text = csv_header();
  for (const std::vector<Json>& row : rows_) text += csv_line(row);
  return text;
}

Json Table::to_json() const {
  Json json = {{"columns", Json::array()}, {"rows", rows_}};
  for (const Column& column : columns_) json["columns"].push_back(column.name);
  return json;
}

}  // namespace pathvg
