#include "data/splits/annotation.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"
#include "base/geometry/polygons.h"

namespace pathvg::datasets {
namespace {

bool is_blank(const std::string& text) { return trim(text).empty(); }

bool has_field(const Json& row, const char* key) { return row.contains(key) && !row[key].is_null(); }

const Json& required_field(const Json& row, const char* key) {
  if (has_field(row, key)) return row[key];
  for (const auto& item : row.items()) {
    if (item.key() != key && ascii_lower(trim(item.key())) == key)
      refuse("the key {} must be spelt \"{}\"", excerpt(item.key()), key);
  }
  refuse("the row has no \"{}\"; a row needs image, bbox and expression", key);
}

std::vector<std::string> parse_sentences(const Json& value, std::string_view key) {
  if (value.is_string()) return {value.get<std::string>()};
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) {
    refuse("{} must be a string or a list of strings, not {}", key, excerpt(value));
  }
  return value.get<std::vector<std::string>>();
}

int parse_side(const Json& row, const char* key) {
  if (!has_field(row, key)) return 0;
  const Json& side = row[key];
  if (!side.is_number() || side < 1 || side > max_coordinate)
    refuse("{} must be a number of pixels, not {}", key, excerpt(side));
  return side.get<int>();
}

void check_corners(const Box& box, const Json& written) {
  const auto spelling = [&] {
    return fmt::format("[{}, {}, {}, {}]", written[0].dump(), written[1].dump(), written[2].dump(), written[3].dump());
  };
  if (box.width() < 0 || box.height() < 0) {
    refuse("bbox {} has {}; boxes are [x1, y1, x2, y2], is this [x, y, w, h]?", spelling(),
           box.width() < 0 ? "x2 < x1" : "y2 < y1");
  }
  if (box.area() == 0) refuse("bbox {} is empty; boxes are [x1, y1, x2, y2]", spelling());
}

Shape parse_shape(const Json& row) {
  // Other tools' rows may have these keys with another meaning, beside a box.
  const bool has_box = has_field(row, "bbox");
  if (has_field(row, "point") && !has_box) return Shape::point(parse_point(row["point"], "point"));
  Shape shape;
  if (has_field(row, "outline") && (!has_box || row["outline"].is_array())) {
    shape = Shape::polygon(parse_rings(row["outline"], "outline"));
    if (shape.box.area() == 0) refuse("the outline encloses nothing");
    shape.rings = label_rings(shape);
  }
  if (has_box || (shape.box == Box{} && !row.contains("bbox"))) {
    const Json& box = required_field(row, "bbox");
    shape.box = parse_box(box, "bbox");
    check_corners(shape.box, box);
  }
  if (row.value("tissue", Json()) == true) shape.kind = Kind::tissue;
  return shape;
}

std::vector<Box> parse_boxes(const Json& row, const char* key) {
  std::vector<Box> boxes;
  if (!has_field(row, key) || !row[key].is_array()) return boxes;
  for (const Json& box : row[key]) boxes.push_back(parse_box(box, key));
  return boxes;
}

/// A text without the spaces around it, or a number in its shortest spelling.
std::string id_text(const Json& id) {
  if (id.is_string()) return std::string(trim(id.get_ref<const std::string&>()));
  return id.is_number_float() ? fmt::format("{}", id.get<double>()) : id.dump();
}

std::vector<std::pair<std::string, std::string>> other_keys_of(const Json& row) {
  constexpr std::array own_keys{"image", "bbox", "expression", "knowledge",    "width",        "height",   "bbox_id",
                                "group", "mpp",  "exhaustive", "slide_digest", "label_source", "region_id"};
  std::vector<std::pair<std::string, std::string>> others;
  for (const auto& [key, value] : row.items()) {
    // Lists and objects, such as a polygon, name no class of rows, and would only take memory.
    if (std::ranges::count(own_keys, key) > 0 || value.is_structured() || value.is_null()) continue;
    others.emplace_back(key, value.is_boolean() ? value.dump() : id_text(value));
  }
  return others;
}

}  // namespace

Annotation Annotation::of(const Region& region) {
  Annotation row;
  static_cast<Shape&>(row) = region;
  row.expressions = {region.text};
  row.region_id = region.id;
  return row;
}

bool Annotation::has_knowledge() const { return !std::ranges::all_of(knowledge, is_blank); }

std::string parse_id(const Json& row, const char* key) {
  if (!has_field(row, key)) return "";
  const Json& id = row[key];
  if (!id.is_string() && !id.is_number()) refuse("{} must be a string or a number, not {}", key, excerpt(id));
  return id_text(id);
}

std::vector<std::pair<std::string, std::string>> labels_of(const Annotation& row) {
  const auto known = [](double number) { return number > 0 ? fmt::format("{}", number) : ""; };
  std::vector<std::pair<std::string, std::string>> labels{{"image", row.image},
                                                          {"expression", row.expressions[0]},
                                                          {"group", row.group},
                                                          {"bbox_id", row.bbox_id},
                                                          {"mpp", known(row.mpp)},
                                                          {"width", known(row.size.width)},
                                                          {"height", known(row.size.height)}};
  labels.insert(labels.end(), row.other_keys.begin(), row.other_keys.end());
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

// Without a slash, find_last_of gives npos, and npos + 1 is 0: the whole path.
std::string base_name(std::string_view path) { return std::string(path.substr(path.find_last_of("/\\") + 1)); }

Annotation parse_annotation(const Json& row) {
  Annotation annotation;
  const Json& image = required_field(row, "image");
  if (!image.is_string() || is_blank(base_name(image.get<std::string>())))
    refuse("image must name a file, not {}", excerpt(image));
  annotation.image = image.get<std::string>();

  static_cast<Shape&>(annotation) = parse_shape(row);
  annotation.expressions = parse_sentences(required_field(row, "expression"), "expression");
  std::erase_if(annotation.expressions, is_blank);
  if (annotation.expressions.empty()) refuse("the expression is empty");
  if (has_field(row, "knowledge")) annotation.knowledge = parse_sentences(row["knowledge"], "knowledge");

  const Size size{parse_side(row, "width"), parse_side(row, "height")};
  if (size.width > 0 && size.height > 0) annotation.size = size;
  annotation.bbox_id = parse_id(row, "bbox_id");
  annotation.group = parse_id(row, "group");
  if (has_field(row, "mpp") && row["mpp"].is_number() && row["mpp"] > 0) annotation.mpp = row["mpp"].get<double>();
  annotation.exhaustive = row.contains("exhaustive") && row["exhaustive"] == true;
  annotation.unknown = parse_boxes(row, "unknown_boxes");
  annotation.rejected = parse_boxes(row, "rejected_boxes");
  if (has_field(row, "unlabelled_texts"))
    annotation.unlabelled = parse_sentences(row["unlabelled_texts"], "unlabelled_texts");
  annotation.slide_digest = parse_id(row, "slide_digest");
  annotation.label_source = parse_id(row, "label_source");
  annotation.region_id = parse_id(row, "region_id");
  annotation.other_keys = other_keys_of(row);
  return annotation;
}

Json annotation_to_json(const Annotation& row) {
  Json json = {
      {"image", row.image}, {"bbox", row.has_box() ? box_to_json(row.box) : Json()}, {"expression", row.expressions}};
  if (row.kind == Kind::point) {
    json.erase("bbox");
    json["point"] = {centre_of(row.box).x, centre_of(row.box).y};
  }
  if (row.kind == Kind::tissue) json["tissue"] = true;
  if (row.has_knowledge()) json["knowledge"] = row.knowledge;
  if (row.size != Size{}) json.update({{"width", row.size.width}, {"height", row.size.height}});
  if (!row.bbox_id.empty()) json["bbox_id"] = row.bbox_id;
  if (!row.group.empty()) json["group"] = row.group;
  if (row.mpp > 0) json["mpp"] = row.mpp;
  if (row.exhaustive) json["exhaustive"] = true;
  for (const Box& box : row.unknown) json["unknown_boxes"].push_back(box_to_json(box));
  for (const Box& box : row.rejected) json["rejected_boxes"].push_back(box_to_json(box));
  if (!row.unlabelled.empty()) json["unlabelled_texts"] = row.unlabelled;
  if (!row.slide_digest.empty()) json["slide_digest"] = row.slide_digest;
  if (!row.label_source.empty()) json["label_source"] = row.label_source;
  if (!row.region_id.empty()) json["region_id"] = row.region_id;
  if (!row.rings.empty()) json["outline"] = rings_to_json(row.rings);
  return json;
}

Annotation as_pth_row(Annotation row) {
  const double x = std::trunc(row.box.x1);
  const double y = std::trunc(row.box.y1);
  row.box = {x, y, x + std::trunc(row.box.width()), y + std::trunc(row.box.height())};

  row.expressions.resize(1);
  if (std::string& text = row.expressions[0]; text.starts_with('[') && text.ends_with(']')) {
    text = std::string(trim(std::string_view(text).substr(1, text.size() - 2)));
  }
  row.knowledge.resize(std::max(row.knowledge.size(), released_knowledge_entries));
  return row;
}

std::vector<std::string> texts_of(const Annotation& row, size_t expression) {
  std::vector<std::string> texts{row.expressions[expression]};
  texts.insert(texts.end(), row.knowledge.begin(), row.knowledge.end());
  return texts;
}

}  // namespace pathvg::datasets
