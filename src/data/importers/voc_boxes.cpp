#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/core/xml.h"
#include "base/geometry/box_json.h"
#include "base/image/image.h"
#include "base/text/unicode.h"
#include "data/importers/foreign_boxes.h"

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
std::string voc_image(const fs::path& root, const fs::path& file, const std::string& written, const ForeignKeys& keys) {
  // CVAT repeats the images' subfolders among the annotations.
  const fs::path inner = file.parent_path().lexically_relative(root);
  const std::vector<fs::path> folders =
      keys.image_base.empty()
          ? std::vector{file.parent_path(), root / "../JPEGImages" / inner, root / "../images" / inner}
          : std::vector{keys.image_base / inner, keys.image_base};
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
  std::string text = voc_field(object, keys.text_names_beside_class());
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

/// Notes the names of CVAT's attributes that hold a text, and so could have been the expression.
void note_unused_attributes(pugi::xml_node object, const ForeignKeys& keys, std::set<std::string>& unused) {
  for (const pugi::xml_node attribute : object.child("attributes").children("attribute")) {
    const std::string name = attribute.child_value("name");
    const std::string value = ascii_lower(attribute.child_value("value"));
    const bool is_text = !value.empty() && !parse_decimal(value) && value != "true" && value != "false";
    if (is_text && std::ranges::count(keys.text_names_beside_class(), letters_and_digits(name)) == 0)
      unused.insert(name);
  }
}

void read_voc_file(const fs::path& folder, const fs::path& file, const ForeignKeys& keys, Split& split,
                   std::set<std::string>& unused) {
  const std::string bytes = read_file(file);
  const pugi::xml_document document = within(file.string(), [&] { return parse_xml(bytes); });
  const pugi::xml_node root = document.child("annotation");
  if (!root)
    refuse("{}: is not Pascal VOC, which starts with <annotation>; a slide's XML goes with --slide and --annotations",
           file.string());
  const std::string image = voc_image(folder, file, root.child_value("filename"), keys);
  for (size_t number = 1; const pugi::xml_node object : root.children("object")) {
    try {
      split.rows.emplace_back(voc_row(object, image, keys)).line = number;
    } catch (const InputError& error) {
      split.bad_rows.push_back(fmt::format("{}: object {}: {}", file.string(), number, error.what()));
    }
    note_unused_attributes(object, keys, unused);
    ++number;
  }
  if (root.child("object").empty()) split.rows.push_back(empty_image(image, voc_field(root, keys.group_names())));
}

/// The split of each image, under its path without the extension. An image that is only in trainval.txt is for
/// training.
std::map<std::string, std::string> read_voc_lists(const fs::path& folder) {
  std::map<std::string, std::string> splits;
  for (const fs::path& file : fs::is_directory(folder) ? files_under(folder, {".txt"}) : std::vector<fs::path>()) {
    const bool is_trainval = ascii_lower(file.stem().string()) == "trainval";
    const std::string split = is_trainval ? "train" : split_named(file.stem().string());
    for (const std::string& line : split.empty() ? std::vector<std::string>() : read_lines(file)) {
      const std::string path = image::has_image_extension(line) ? fs::path(line).replace_extension().string() : line;
      for (const std::string& name : {path, base_name(path)}) {
        if (!name.empty() && !(is_trainval && splits.contains(name))) splits[name] = split;
      }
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
  const fs::path folder = is_folder ? source : fs::absolute(source).parent_path();
  const std::vector<fs::path> files =
      is_folder ? files_under(source, {".xml"}) : std::vector{folder / source.filename()};
  if (files.empty()) refuse("{}: holds no file that ends in .xml", source.string());
  std::set<std::string> unused;
  for (const fs::path& file : files) {
    const size_t first = split.rows.size();
    try {
      read_voc_file(folder, file, keys, split, unused);
    } catch (const InputError& error) {
      split.bad_rows.emplace_back(error.what());
    }
    auto listed = lists.find(file.lexically_relative(folder).replace_extension());
    if (listed == lists.end()) listed = lists.find(file.stem());
    for (size_t row = first; row < split.rows.size() && listed != lists.end(); ++row)
      split.rows[row].split = listed->second;
  }
  if (!unused.empty() && keys.text.empty())
    log_warning("{}: passed over {}; --text_key takes one of them for the expression", source.string(),
                fmt::join(unused, ", "));
  return split;
}

}  // namespace pathvg::datasets
