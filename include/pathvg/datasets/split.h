#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pathvg/core/files.h"
#include "pathvg/datasets/annotation.h"

namespace pathvg {

struct Split {
  std::string name;
  std::string source;  ///< The file or files that it came from, for messages.
  std::vector<Annotation> rows;
  std::vector<std::string> bad_rows = {};  ///< A message for each row that was left out.

  /// "FILE:LINE"
  [[nodiscard]] std::string place(const Annotation& row) const;
  [[nodiscard]] size_t rows_with_knowledge() const;
  /// Whether every row has its image's size.
  [[nodiscard]] bool knows_sizes() const;
};

enum class BadRows : uint8_t { refuse, note };

/// A .jsonl or .pth file, named after its stem. Bad rows are refused together, and so is a file with no good one.
Split read_split(const fs::path& path, BadRows bad_rows = BadRows::refuse);

/// The widths in microns, narrowest first, that at least a tenth of the images with a known scale show.
std::vector<double> fields_of_view(const Split& split);

/// Refuses the rows that `problems` describe, if there are any.
void refuse_bad_rows(const std::vector<std::string>& problems);

/// Changes when an image's name, a box, a text or the order does, but not when the data moves.
std::string fingerprint(const Split& split);

}  // namespace pathvg
