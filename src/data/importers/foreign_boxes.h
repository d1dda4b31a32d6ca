#pragma once

#include "data/splits/split.h"

// Readers of other tools' boxes on images. Each leaves bad rows out and notes them in the split's `bad_rows`, and warns
// of whatever else it passes over.

namespace pathvg::datasets {

/// How a COCO file's four numbers are to be read. With `automatic` they are x, y, w, h, unless they look like corners.
enum class BoxFormat : uint8_t { automatic, xywh, xyxy };

/// What the user says about another tool's file.
struct ForeignKeys {
  // The fields that name each image's patient or slide, and what a box shows. For an empty key, the first of the usual
  // names that the file has is used.
  std::string group = {};
  std::string text = {};
  double box_size = 0;  ///< The side of the square around each point; with 0, points stay points.
  BoxFormat box_format = BoxFormat::automatic;
  bool crowds = false;  ///< Whether boxes marked iscrowd are kept.
  fs::path image_base = {};
  std::string only_text = {};                              ///< For a table without a column of texts.
  std::function<bool(const std::string&)> is_tissue = {};  ///< Is asked about a class, as the file names it.

  // These give the field names to try, in the form of letters_and_digits, so that "Patient ID" matches patient_id.
  [[nodiscard]] std::vector<std::string> group_names() const;
  [[nodiscard]] std::vector<std::string> text_names() const;
  /// For a format in which every box has a class. A description, which may be any remark, does not replace that.
  [[nodiscard]] std::vector<std::string> text_names_beside_class() const;
};

/// Reads COCO JSON. A box's expression is its own caption or text, or its image's caption in an MDETR-style file, and
/// otherwise its category's name.
Split read_coco_boxes(const fs::path& path, const ForeignKeys& keys);
/// Reads a table of boxes or points with a header, whose fields are separated by commas, semicolons or tabs.
Split read_csv_boxes(const fs::path& path, const ForeignKeys& keys);
/// Reads one Pascal VOC file, or a folder of them with the lists in ImageSets/Main beside it.
Split read_voc_boxes(const fs::path& path, const ForeignKeys& keys);
/// Reads a YOLO set from its data.yaml, or from a folder with that, classes.txt or obj.names. It needs the images.
Split read_yolo_boxes(const fs::path& path, const ForeignKeys& keys);

/// Stands for an image that a set lists without any box, until the import knows which texts are absent from it.
Annotation empty_image(std::string image, std::string group);

/// The columns in which a table puts its rows into splits.
inline const std::vector<std::string> split_columns{"split", "subset", "set", "partition"};

/// "train", "val" or "test" for the usual spellings of those, and otherwise an empty string.
std::string split_named(std::string_view name);
/// The same for a name such as instances_val2017 or obj_Test_data, in which one of the words is the split.
std::string split_among_words(const std::string& name);
/// The box around a box that is turned about its centre, as CVAT stores them.
Box turned_box(const Box& box, double degrees);
/// The lines of a text file without their ends and surrounding spaces, blank ones too.
std::vector<std::string> read_lines(const fs::path& path);

}  // namespace pathvg::datasets
