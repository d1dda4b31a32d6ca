#include "base/core/csv.h"

#include <algorithm>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

/// Reads a quoted field, and moves `text` from its opening quote to just after the closing one.
std::string take_quoted(std::string_view& text, size_t& line) {
  std::string field;
  const size_t first_line = line;
  while (true) {
    const size_t end = text.find('"', 1);
    if (end == std::string_view::npos) refuse("the quote that opens in line {} never closes", first_line);
    field += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with('"')) break;
    // A doubled quote stands for one quote. Its second half also serves as the opening quote of the next pass.
    field += '"';
  }
  // Turn CRLF and CR inside the field into LF, so that each line end is counted once.
  if (field.find('\n') != std::string::npos) std::erase(field, '\r');
  std::ranges::replace(field, '\r', '\n');
  line += std::ranges::count(field, '\n');
  return field;
}

/// Reads one field, and moves `text` to the separator or line end after it.
std::string take_field(std::string_view& text, char separator, size_t& line) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::string field = text.starts_with('"') ? take_quoted(text, line) : "";
  const size_t end = std::min(text.find_first_of(std::string{separator, '\r', '\n'}), text.size());
  field += text.substr(0, end);
  text.remove_prefix(end);
  return std::string(trim(field));
}

}  // namespace

void read_csv(std::string_view text, char separator, const std::function<bool(const CsvRecord&, size_t)>& visit,
              size_t line) {
  for (; !text.empty(); ++line) {
    const size_t first_line = line;
    CsvRecord record{take_field(text, separator, line)};
    while (text.starts_with(separator)) {
      text.remove_prefix(1);
      record.push_back(take_field(text, separator, line));
    }
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    if (!std::ranges::all_of(record, &std::string::empty) && !visit(record, first_line)) return;
  }
}

}  // namespace pathvg
