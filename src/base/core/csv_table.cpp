#include "base/core/csv_table.h"

#include <algorithm>
#include <array>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

constexpr size_t most_lines_above_header = 30;

/// Ignores quotes, since a title may open one that never closes.
CsvRecord cells_of_line(std::string_view line, char separator) {
  std::string plain(line.substr(0, size_t{1} << 16));
  std::erase(plain, '"');
  CsvRecord cells = split(plain, separator);
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

}  // namespace

std::optional<size_t> find_column(const CsvRecord& header, const ColumnNames& names) {
  for (const std::string& name : names) {
    const auto count = std::ranges::count(header, name, letters_and_digits);
    if (count > 1) refuse("{} columns are called {}; keep one", count, name);
    if (count == 1) return std::ranges::find(header, name, letters_and_digits) - header.begin();
  }
  return std::nullopt;
}

HeaderTest has_column(ColumnNames names) {
  return [wanted = std::move(names)](const CsvRecord& cells) {
    return std::ranges::find_first_of(cells, wanted, {}, letters_and_digits) != cells.end();
  };
}

void TableText::read(const std::function<void(const CsvRecord&, size_t)>& visit) const {
  CsvRecord header;
  const auto take = [&](const CsvRecord& cells, size_t line) {
    if (cells != header) visit(cells, line);
    if (header.empty()) header = cells;
    return true;
  };
  read_csv(text, separator, take, lines_above + 1);
}

void refuse_unless_text(std::string_view bytes) {
  // These are the signatures of a zip archive, which .xlsx and .ods are, and of the older .xls.
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    refuse("is an Excel workbook or another archive, and not a text table; save its sheet as \"CSV UTF-8\"");
  refuse_utf16(bytes);
}

std::optional<TableText> find_header(std::string_view bytes, const HeaderTest& is_header, std::string_view separators) {
  std::optional<TableText> in_comment;
  std::string_view text = strip_bom(bytes);
  for (size_t above = 0; !text.empty() && above <= most_lines_above_header; ++above) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    std::optional<TableText> found;
    for (size_t most_cells = 0; const char separator : separators) {
      const CsvRecord cells = cells_of_line(line, separator);
      if (cells.size() <= most_cells || std::ranges::all_of(cells, &std::string::empty) || !is_header(cells)) continue;
      most_cells = cells.size();
      found = {text, separator, above};
    }
    // cBioPortal describes its columns in comments above the header. NumPy makes the header itself a comment.
    if (found && !line.starts_with('#')) return found;
    if (!in_comment) in_comment = found;
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
  }
  return in_comment;
}

CsvTable CsvTable::read(const fs::path& path, const HeaderTest& is_header) {
  const std::string bytes = read_file(path);
  CsvTable table;
  const auto take = [&](CsvRecord cells, size_t line) {
    while (cells.size() > table.header.size() && cells.back().empty()) cells.pop_back();
    if (table.header.empty()) return table.header.swap(cells);
    if (cells.size() > table.header.size())
      refuse("line {} has more cells than the header; a text with a comma needs quotes", line);
    cells.resize(table.header.size());
    table.rows.push_back({std::move(cells), line});
  };
  within(path.string(), [&] {
    refuse_unless_text(bytes);
    std::optional<TableText> text = find_header(bytes, is_header);
    if (!text) text = find_header(bytes, [](const CsvRecord& /*any*/) { return true; });
    if (text) text->read(take);
  });
  return table;
}

bool is_missing_cell(std::string_view cell) {
  constexpr std::array marks{"",    "na", "n/a", "#n/a", "#na", "<na>",    "nan",          "nat",           "null",
                             "\\n", ".",  "?",   "--",   "'--", "missing", "not reported", "not available", "unknown"};
  const std::string mark = ascii_lower(trim(cell));
  // TCGA's clinical tables give the reason in brackets, such as [Not Evaluated].
  const bool is_tcgas = mark.starts_with("[not ") || mark == "[unknown]" || mark == "[discrepancy]" ||
                        mark == "[pending]" || mark == "[completed]";
  return is_tcgas || std::ranges::count(marks, mark) > 0;
}

std::string without_zero_fraction(std::string_view cell) {
  const size_t point = cell.find_first_not_of("0123456789", cell.starts_with('-') ? 1 : 0);
  const bool is_whole = point > 0 && point < cell.size() &&
                        (cell[point] == '.' ? cell.find_first_not_of('0', point + 1) == std::string_view::npos
                                            : cell.substr(point) == ",0" || cell.substr(point) == ",00");
  return std::string(is_whole ? cell.substr(0, point) : cell);
}

}  // namespace pathvg
