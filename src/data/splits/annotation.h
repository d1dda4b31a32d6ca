#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/json.h"
#include "base/geometry/region.h"

namespace pathvg::datasets {

/// One row of a split: a shape in an image, and what is said about it. A negative row's box is all zero, and it says
/// that its expression is not in its image.
struct Annotation : Shape {
  std::string image;                     ///< The image's path, as the split's file spells it.
  std::vector<std::string> expressions;  ///< There is always at least one.
  std::vector<std::string> knowledge;
  Size size;                ///< The image's size; zero where unknown.
  std::string bbox_id;      ///< Empty where the row has none.
  std::string group;        ///< The patient or slide; empty where the row has none.
  double mpp = 0;           ///< Microns per pixel; zero where unknown.
  size_t line = 0;          ///< The row's line in a .jsonl file, or its number from 1 in a .pth file.
  std::string file;         ///< Where the image was found; empty until it is looked for.
  std::string split;        ///< The split in which another tool's file puts the row; it is only for import.
  bool exhaustive = false;  ///< Whether the split has a row for every target in this image.
  /// Parts of the image in which nobody has said whether there are further targets, of any text.
  std::vector<Box> unknown;
  /// Places among those where the row's text is known to be absent.
  std::vector<Box> rejected;
  /// Texts that nobody looked for in this image, although the split is exhaustive.
  std::vector<std::string> unlabelled;
  std::string slide_digest;  ///< For a tile that import cut: the sampled_digest of its slide.
  std::string label_source;  ///< For a target that import read: tells the files of annotations apart.
  std::string region_id;     ///< For such a target: the id of the region that it was, if that had one.
  /// The keys that pathvg does not read, such as an organ or a scanner, with their values as text.
  std::vector<std::pair<std::string, std::string>> other_keys;

  /// The row for a region, in no image yet.
  static Annotation of(const Region& region);
  [[nodiscard]] Region region() const { return {*this, expressions[0], 1, region_id}; }
  [[nodiscard]] bool has_box() const { return box != Box{}; }
  [[nodiscard]] bool has_knowledge() const;
};

/// Refuses a row that lacks a field or has an empty or inverted box.
Annotation parse_annotation(const Json& row);

/// Writes a row in the form that parse_annotation reads.
Json annotation_to_json(const Annotation& row);

/// Reads an id as text, so that 12, 12.0 and "12" are one id. Returns an empty string if the row has none.
std::string parse_id(const Json& row, const char* key);

/// The keys by which rows can be grouped, with this row's values as text. A key that the row lacks is left out.
std::vector<std::pair<std::string, std::string>> labels_of(const Annotation& row);

/// The part of a path after its last slash or backslash.
std::string base_name(std::string_view path);

/// One of the row's expressions, followed by its knowledge.
std::vector<std::string> texts_of(const Annotation& row, size_t expression = 0);

/// The released code reads this many knowledge sentences of each row.
inline constexpr size_t released_knowledge_entries = 3;

/// What the released code's .pth splits keep of a row: whole pixels, one expression, and at least three knowledge
/// entries.
Annotation as_pth_row(Annotation row);

}  // namespace pathvg::datasets
