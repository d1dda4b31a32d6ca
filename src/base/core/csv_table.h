#pragma once

#include <optional>

#include "base/core/csv.h"

// Tables as people and their programs save them: with any usual separator, and with titles or comments above the
// header.

namespace pathvg {

/// The names that one column goes by, in the form of letters_and_digits, so that "Patient ID" matches patientid.
using ColumnNames = std::vector<std::string>;

/// The column with the first of these names that the header has. Refuses a header that has that name twice.
std::optional<size_t> find_column(const CsvRecord& header, const ColumnNames& names);

using HeaderTest = std::function<bool(const CsvRecord&)>;

/// Takes any line with one of these columns for the header.
HeaderTest has_column(ColumnNames names);

/// A table's text from its header on.
struct TableText {
  std::string_view text;
  char separator = ',';
  size_t lines_above = 0;

  /// Calls `visit(cells, line)` on the header, and then on each row. A row that repeats the header, as where two files
  /// were joined, is passed over.
  void read(const std::function<void(const CsvRecord&, size_t)>& visit) const;
};

/// Refuses a workbook, and UTF-16, with the remedy.
void refuse_unless_text(std::string_view bytes);

/// Looks among the first lines for one that passes the test.
std::optional<TableText> find_header(std::string_view bytes, const HeaderTest& is_header,
                                     std::string_view separators = ",;\t");

/// A small table, read whole.
struct CsvTable {
  struct Row {
    CsvRecord cells;  ///< As many as the header has.
    size_t line = 0;
  };

  /// If no line passes the test, the first is the header, so that the caller can say which column it lacks.
  static CsvTable read(const fs::path& path, const HeaderTest& is_header);

  CsvRecord header;
  std::vector<Row> rows;
};

/// Whether a cell is empty, or holds what R, pandas, a spreadsheet, TCGA or cBioPortal write for a missing value.
/// "None" and "-" are values, since pathologists mean something by them.
bool is_missing_cell(std::string_view cell);

/// Turns an id or a label such as "12.0" back into "12". Spreadsheets add the fraction when a column has gaps.
std::string without_zero_fraction(std::string_view cell);

}  // namespace pathvg
