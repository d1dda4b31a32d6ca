#pragma once

#include "pathvg/datasets/split.h"

namespace pathvg::datasets {

/// The fields in which another tool's file names each image's patient or slide (`group`), and what a box shows
/// (`text`). For an empty key, the first of the usual names that the file has is used.
struct ForeignKeys {
  std::string group;
  std::string text;

  // These give the field names to try, in the form of letters_and_digits, so that "Patient ID" matches patient_id.
  [[nodiscard]] std::vector<std::string> group_names() const;
  [[nodiscard]] std::vector<std::string> text_names() const;
};

// Both readers leave bad rows out, and note them in the split's `bad_rows`.

/// Reads COCO JSON. A box's expression is its own caption or text, and otherwise its category's name. Boxes marked
/// `iscrowd` are left out.
Split read_coco_boxes(const fs::path& path, const ForeignKeys& keys);

/// Reads a table with a header, whose fields are separated by commas, semicolons or tabs.
Split read_csv_boxes(const fs::path& path, const ForeignKeys& keys);

}  // namespace pathvg::datasets
