#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/files.h"

namespace pathvg {

using CsvRecord = std::vector<std::string>;

/// Calls `visit(fields, line)` on each record that is not blank, for as long as it returns true. Quoting follows RFC
/// 4180, spaces around a field are trimmed, and a line may end in LF, CR or CRLF.
void read_csv(std::string_view text, char separator, const std::function<bool(const CsvRecord&, size_t)>& visit,
              size_t line = 1);

}  // namespace pathvg
