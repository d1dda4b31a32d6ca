#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg {

/// Rows of cells that are text already, with the header first.
using Cells = std::vector<std::vector<std::string>>;

/// Lays cells out for a terminal: the first column to the left, and the others to the right.
std::string text_table(const Cells& cells);

struct Column {
  std::string name;
  std::string fractions = {};   ///< The format of its fractional numbers, such as "{:.4f}". By default they are exact.
  bool holds_keywords = false;  ///< Its texts are pathvg's own words, so they need no quotes.
};

/// Values under named columns, for a CSV file or for Python.
class Table {
 public:
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  [[nodiscard]] bool has_column(const std::string& name) const;
  /// Takes each column's value from an object by the column's name. What is absent or null is unknown.
  void add(const Json& row);

  /// A text that a spreadsheet would run as a formula gets an apostrophe in front.
  [[nodiscard]] std::string to_csv() const;
  [[nodiscard]] Json to_json() const;

  // For a table that is too long to hold: its first line, and the line of a row that is not added.
  [[nodiscard]] std::string csv_header() const;
  [[nodiscard]] std::string csv_line(const std::vector<Json>& row) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Json>> rows_;
};

}  // namespace pathvg
