#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pathvg/core/box.h"
#include "pathvg/core/json.h"

namespace pathvg {

/// One row of a split: a box, and what is said about it.
struct Annotation {
  std::string image;  ///< As the file spells it.
  Box box;
  std::vector<std::string> expressions;  ///< At least one.
  std::vector<std::string> knowledge;
  Size size;            ///< Of the image; zero where unknown.
  std::string bbox_id;  ///< Empty where the row has none, like `group`.
  std::string group;    ///< A patient or slide.
  double mpp = 0;       ///< Microns a pixel; zero where unknown.
  size_t line = 0;      ///< In a .jsonl file; in a .pth file, the row's number from 1.
  std::string file;     ///< Where the image was found; empty until it is looked for.

  [[nodiscard]] bool has_knowledge() const;
};

/// Refuses a row that lacks a field or has an empty or inverted box.
Annotation parse_annotation(const Json& row);

/// What parse_annotation reads.
Json annotation_to_json(const Annotation& row);

/// Four finite numbers, in any order of size. `key` names the field in messages.
Box parse_box(const Json& value, std::string_view key);
Json box_to_json(const Box& box);

/// An id as text, so that 12, 12.0 and "12" are one id. Empty if the row has none.
std::string parse_id(const Json& row, const char* key);

/// What follows the last slash or backslash.
std::string base_name(std::string_view path);

}  // namespace pathvg
