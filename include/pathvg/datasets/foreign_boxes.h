#pragma once

#include "pathvg/datasets/split.h"

namespace pathvg {

/// Where a foreign file names each image's patient or slide, and what a box shows.
struct ForeignKeys {
  std::string group;  ///< If empty, the first of the usual names that the file has, like the next.
  std::string text;

  // Each name as letters_and_digits gives it, so that "Patient ID" is patient_id.
  [[nodiscard]] std::vector<std::string> group_names() const;
  [[nodiscard]] std::vector<std::string> text_names() const;
};

// Bad rows are left out, and noted in the split.

/// A box's expression is its own caption or text, and otherwise its category's name. Crowds are left out.
Split read_coco_boxes(const fs::path& path, const ForeignKeys& keys);

/// A table with a header, whose fields are separated by commas, semicolons or tabs.
Split read_csv_boxes(const fs::path& path, const ForeignKeys& keys);

}  // namespace pathvg
