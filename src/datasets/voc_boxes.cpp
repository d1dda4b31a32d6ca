#include <nlohmann/json.hpp>

#include <map>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/core/xml.h"
#include "pathvg/datasets/foreign_boxes.h"
#include "pathvg/image/image.h"
#include "pathvg/text/unicode.h"

namespace pathvg::datasets {
namespace {

/// The text of a child element, or of one of CVAT's attributes, under the first of `names` that the node has.
std::string voc_field(pugi::xml_node node, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const pugi::xml_node child : node.children()) {
      if (letters_and_digits(child.name()) == name && !child.text().empty()) return child.text().get();
    }
    for (const pugi::xml_node attribute : node.child("attributes").children("attribute")) {
      if (letters_and_digits(attribute.child_value("name")) == name && !attribute.child("value").text().empty())
        return attribute.child_value("value");
    }
  }
  return "";
}

/// VOC counts pixels from 1, and includes the last. Some tools write 0 for the first pixel all the same.
Box voc_box(pugi::xml_node object) {
  const auto number = [&](const char* name) { return xml_number(object.child("bndbox").child_value(name), name); };
  const Box box{std::max(0.0, number("xmin") - 1), std::max(0.0, number("ymin") - 1), number("xmax"), number("ymax")};
  return turned_box(box, parse_decimal(voc_field(object, {"rotation"})).value_or(0));
}

/// Files are often renamed after they were labelled, so an image with the annotation's own stem comes before the name
/// inside it.
std::string voc_image(const fs::path& file, const std::string& written, const ForeignKeys& keys) {
  const std::vector<fs::path> folders =
      keys.image_base.empty()
          ? std::vector{file.parent_path(), file.parent_path() / "../JPEGImages", file.parent_path() / "../images"}
          : std::vector{keys.image_base};
  std::vector<std::string> names{file.stem().string() + fs::path(base_name(written)).extension().string()};
  for (const std::string& extension : image::image_extensions) names.push_back(file.stem().string() + extension);
  names.push_back(base_name(written));
  for (const std::string& name : names) {
    for (const fs::path& folder : folders) {
      if (std::error_code absent; fs::is_regular_file(folder / name, absent))
        return fs::absolute(folder / name).lexically_normal();
    }
  }
  return written;
}

Annotation voc_row(pugi::xml_node object, const std::string& image, const ForeignKeys& keys) {
  std::string text = voc_field(object, keys.text_names());
  if (text.empty() && !keys.text.empty()) refuse("it has no {}", keys.text);
  if (text.empty()) text = object.child_value("name");
  std::string group = voc_field(object.parent(), keys.group_names());
  if (group.empty() && !keys.group.empty()) refuse("its image has no {}", keys.group);
  if (!text::is_utf8(text)) refuse("the text is not UTF-8; save the file as UTF-8");
  Json row = {{"image", image}, {"bbox", box_to_json(voc_box(object))}, {"expression", text}, {"group", group}};
  for (const char* side : {"width", "height"}) {
    if (const double pixels = parse_decimal(object.parent().child("size").child_value(side)).value_or(0); pixels >= 1)
      row[side] = pixels;
  }
  return parse_annotation(row);
}

/// Returns whether the file has any object.
bool read_voc_file(const fs::path& file, const ForeignKeys& keys, Split& split) {
  const std::string bytes = read_file(file);
  const pugi::xml_document document = within(file.string(), [&] { return parse_xml(bytes); });
  const pugi::xml_node root = document.child("annotation");
  if (!root)
    refuse("{}: is not Pascal VOC, which starts with <annotation>; a slide's XML goes with --slide and --annotations",
           file.string());
  const std::string image = voc_image(file, root.child_value("filename"), keys);
  for (size_t number = 1; const pugi::xml_node object : root.children("object")) {
    try {
      split.rows.emplace_back(voc_row(object, image, keys)).line = number;
    } catch (const InputError& error) {
      split.bad_rows.push_back(fmt::format("{}: object {}: {}", file.string(), number, error.what()));
    }
    ++number;
  }
  return !root.child("object").empty();
}

/// The split of each image's stem. An image that is only in trainval.txt is for training.
std::map<std::string, std::string> read_voc_lists(const fs::path& folder) {
  std::map<std::string, std::string> splits;
  for (const char* list : {"trainval", "train", "val", "valid", "test"}) {
    const fs::path file = folder / fmt::format("{}.txt", list);
    const std::string split = split_named(list).empty() ? "train" : split_named(list);
    for (const std::string& stem : fs::exists(file) ? read_lines(file) : std::vector<std::string>()) {
      if (!stem.empty())
        splits[image::has_image_extension(stem) ? fs::path(stem).stem().string() : base_name(stem)] = split;
    }
  }
  return splits;
}

}  // namespace

Split read_voc_boxes(const fs::path& path, const ForeignKeys& keys) {
  const fs::path source = fs::is_directory(path / "Annotations") ? path / "Annotations" : path;
  const bool is_folder = fs::is_directory(source);
  const auto lists = is_folder ? read_voc_lists(source / "../ImageSets/Main") : std::map<std::string, std::string>();
  Split split{"voc", source, {}};
  size_t empty = 0;
  for (const fs::path& file : is_folder ? files_in(source, {".xml"}) : std::vector{source}) {
    const size_t first = split.rows.size();
    try {
      if (!read_voc_file(file, keys, split)) ++empty;
    } catch (const InputError& error) {
      split.bad_rows.emplace_back(error.what());
    }
    const auto listed = lists.find(file.stem());
    for (size_t row = first; row < split.rows.size() && listed != lists.end(); ++row)
      split.rows[row].split = listed->second;
  }
  if (empty > 0) log_warning("{}: left out {} images without a box", source.string(), empty);
  return split;
}

}  // namespace pathvg::datasets
