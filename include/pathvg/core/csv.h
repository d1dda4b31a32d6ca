#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pathvg/core/files.h"

namespace pathvg {

using CsvRecord = std::vector<std::string>;

/// Calls `visit(fields, line)` on each record that is not blank, for as long as it returns true. Quoting follows RFC
/// 4180, spaces around a field are trimmed, and a line may end in LF, CR or CRLF.
void read_csv(std::string_view text, char separator, const std::function<bool(const CsvRecord&, size_t)>& visit);

/// Reads a small table's file in the same way. Its separator is the one that its first line uses most: a comma, a
/// semicolon or a tab. A refusal gets the file's name in front.
void read_csv_file(const fs::path& path, const std::function<void(const CsvRecord&, size_t)>& visit);

/// Whether a cell is empty, or holds what R or pandas write for a missing value.
bool is_missing_cell(std::string_view cell);

/// Quotes a text for a CSV file. One that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_text(std::string_view text);

}  // namespace pathvg
