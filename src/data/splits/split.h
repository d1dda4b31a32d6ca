#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/core/files.h"
#include "data/splits/annotation.h"

namespace pathvg::datasets {

struct Split {
  std::string name;
  std::string source;  ///< The file or files that it came from, for messages.
  std::vector<Annotation> rows;
  std::vector<std::string> bad_rows = {};  ///< A message for each row that was left out.
  bool exhaustive = false;                 ///< Whether a text without a row on an image is known to be absent from it.

  /// Where a row came from, as "FILE:LINE", for messages.
  [[nodiscard]] std::string place(const Annotation& row) const;
  [[nodiscard]] size_t rows_with_knowledge() const;
  [[nodiscard]] size_t rows_with_boxes() const;
  /// Whether the split says of any image that a text is absent from it.
  [[nodiscard]] bool has_negatives() const { return exhaustive || rows_with_boxes() < rows.size(); }
  /// Whether every row has its image's size.
  [[nodiscard]] bool knows_sizes() const;
};

enum class BadRows : uint8_t { refuse, note };

/// Gives a file's rows, and a message in `problems` for each one that it leaves out.
using RowReader = std::vector<Annotation> (*)(const fs::path& path, std::vector<std::string>& problems);

std::vector<Annotation> read_jsonl_rows(const fs::path& path, std::vector<std::string>& problems);

/// Reads a split, which is named after the file's stem. Bad rows are refused in one message unless `bad_rows` says to
/// note them, and a file with no good row is always refused. The released code's .pth files need LibTorch, so their
/// reader comes from the caller.
Split read_split(const fs::path& path, RowReader read_rows = read_jsonl_rows, BadRows bad_rows = BadRows::refuse);

/// The split without its negative rows.
Split with_boxes_only(Split split);

/// For a model of boxes, which cannot use points. Warns if there are some, and refuses a split with nothing else.
Split without_points(Split split);

/// Every expression of the split, and with `with_knowledge` every knowledge sentence too.
std::vector<std::string> all_texts(const Split& split, bool with_knowledge);

/// The typical widths of the images in microns, narrowest first. Similar widths count as one, and a width is listed if
/// at least a tenth of the rows with a known scale have it.
std::vector<double> fields_of_view(const Split& split);

/// Refuses the rows that `problems` describe, if there are any.
void refuse_bad_rows(const std::vector<std::string>& problems);

/// A digest of the rows. It changes when an image's name, a box, a text or the order does, but not when the data moves.
std::string fingerprint(const Split& split);

/// This file exists while `import --add` replaces the splits, and holds the number of the round that has their copies.
inline constexpr const char* unfinished_round = ".pathvg-unfinished-round";

}  // namespace pathvg::datasets
