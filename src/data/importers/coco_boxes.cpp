#include <nlohmann/json.hpp>

#include <set>
#include <unordered_map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"
#include "base/geometry/polygons.h"
#include "data/importers/coco_outlines.h"
#include "data/importers/foreign_boxes.h"

namespace pathvg::datasets {
namespace {

using CocoIndex = std::unordered_map<std::string, const Json*>;

CocoIndex index_by_id(const Json& coco, const char* section) {
  CocoIndex index;
  if (!coco.contains(section)) return index;
  for (const Json& entry : coco[section]) {
    if (const std::string id = parse_id(entry, "id"); id.empty() || !index.emplace(id, &entry).second)
      refuse("each of the {} needs an id of its own, and {} has none", section, excerpt(entry));
  }
  return index;
}

const Json& entry_for(const Json& annotation, const char* key, const CocoIndex& index) {
  const auto found = index.find(parse_id(annotation, key));
  if (found == index.end()) refuse("its {} is missing, or names nothing in the file", key);
  return *found->second;
}

const Json& attributes_of(const Json& entry) {
  static const Json none = Json::object();
  return entry.contains("attributes") && entry["attributes"].is_object() ? entry["attributes"] : none;
}

/// The value of the first of `names` that the entry has, itself or among CVAT's attributes; null if it has none.
Json first_field(const Json& entry, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const Json* fields : {&entry, &attributes_of(entry)}) {
      for (const auto& [key, value] : fields->items()) {
        if (letters_and_digits(key) == name && !value.is_null() && value != Json("")) return value;
      }
    }
  }
  return nullptr;
}

/// Some converters write numbers in quotes.
Json unquoted(const Json& value) {
  const std::optional<double> number = value.is_string() ? parse_number(value.get<std::string>()) : std::nullopt;
  return number ? Json(*number) : value;
}

/// The four numbers as they stand in the file.
Box written_box(const Json& annotation) {
  Json written = annotation.value("bbox", Json());
  if (written.is_array()) std::ranges::transform(written, written.begin(), unquoted);
  if (!written.is_array() || written.size() != 4 || !std::ranges::all_of(written, &Json::is_number))
    refuse("bbox must be four numbers, [x, y, w, h], not {}", excerpt(written));
  return parse_box(written, "bbox");
}

/// The words of a caption that MDETR's tokens_positive names. Its spans count characters, not bytes.
std::string phrase_in(const std::string& caption, const Json& spans) {
  std::vector<size_t> starts;
  for (size_t byte = 0; byte < caption.size(); ++byte) {
    if ((static_cast<uint8_t>(caption[byte]) & 0xC0U) != 0x80) starts.push_back(byte);
  }
  starts.push_back(caption.size());
  std::vector<std::string> parts;
  for (const Json& span : spans) {
    if (!span.is_array() || span.size() != 2 || !std::ranges::all_of(span, &Json::is_number_unsigned) ||
        span[0] > span[1] || span[1] >= starts.size())
      refuse("its tokens_positive {} is no span of its image's caption", excerpt(span));
    parts.push_back(caption.substr(starts[span[0]], starts[span[1]] - starts[span[0]]));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

class CocoReader {
 public:
  CocoReader(const Json& coco, ForeignKeys keys)
      : annotations_(coco["annotations"]),
        listed_images_(coco["images"]),
        keys_(std::move(keys)),
        images_(index_by_id(coco, "images")),
        categories_(index_by_id(coco, "categories")) {
    for (const Json& annotation : annotations_) {
      if (!annotation.is_object())
        refuse("each of the annotations must be an object, and one is {}", excerpt(annotation));
      ++boxes_of_image_[parse_id(annotation, "image_id")];
    }
    if (keys_.box_format == BoxFormat::automatic) refuse_corners();
  }

  Split read(const fs::path& path) {
    Split split{path.stem(), path, {}};
    size_t crowds = 0;
    std::map<std::string, std::vector<Box>> crowds_of_image;
    for (size_t number = 0; const Json& annotation : annotations_) {
      ++number;
      try {
        if (is_left_out_crowd(annotation)) {
          ++crowds;
          crowds_of_image[entry_for(annotation, "image_id", images_).value("file_name", "")].push_back(
              box_of(annotation));
        } else {
          Annotation row = row_of(annotation);
          row.line = number;
          add_outlined(std::move(row), pieces_of_segmentation(annotation.value("segmentation", Json())), split.rows);
        }
      } catch (const InputError& error) {
        split.bad_rows.push_back(fmt::format("{}: annotation {}: {}", path.string(), number, error.what()));
      }
    }
    if (crowds > 0)
      log_warning("{}: left out {} boxes around crowds (iscrowd); --crowds keeps them", path.string(), crowds);
    if (broken_ > 0)
      log_warning(
          "{}: {} objects are in several pieces, and keep the outline of the largest; for tissue, give --tissue",
          path.string(), broken_);
    // A crowd holds targets that nobody outlined, so it is no background.
    for (Annotation& row : split.rows) {
      if (auto crowd = crowds_of_image.extract(row.image)) row.unknown = std::move(crowd.mapped());
    }
    add_empty_images(split);
    if (!unused_.empty() && keys_.text.empty())
      log_warning("{}: passed over {}; --text_key takes one of them for the expression", path.string(),
                  fmt::join(unused_, ", "));
    return split;
  }

 private:
  void add_empty_images(Split& split) const {
    for (const Json& image : listed_images_) {
      const Json name = image.value("file_name", Json());
      if (boxes_of_image_.contains(parse_id(image, "id")) || !name.is_string()) continue;
      Annotation& row = split.rows.emplace_back(
          empty_image(name, parse_id({{"group", first_field(image, keys_.group_names())}}, "group")));
      if (const Json part = first_field(image, {"split"}); part.is_string()) row.split = part;
      if (const Json mpp = unquoted(image.value("mpp", Json())); mpp.is_number()) row.mpp = mpp;
    }
  }

  /// Boxes are probably corners if all of them could be, and as x, y, w, h a good part would reach far outside their
  /// images. Their areas, where the file gives them, tell the same.
  void refuse_corners() const {
    size_t boxes = 0;
    size_t signs = 0;
    for (const Json& annotation : annotations_) {
      try {
        if (annotation.contains("bbox_mode")) return;
        const Box box = written_box(annotation);
        if (box.width() < 0 || box.height() < 0) return;
        const Json& image = entry_for(annotation, "image_id", images_);
        const auto passes = [&](double end, const char* key) {
          const Json side = unquoted(image.value(key, Json()));
          return side.is_number() && end > 1.05 * side.get<double>();
        };
        ++boxes;
        const bool has_corners_area = annotation.value("area", Json()) == box.area() && box.area() != box.x2 * box.y2 &&
                                      !annotation.contains("segmentation");
        if (passes(box.x1 + box.x2, "width") || passes(box.y1 + box.y2, "height") || has_corners_area) ++signs;
      } catch (const InputError&) {
        continue;  // Reading reports it as a bad row.
      }
    }
    if (signs > 1 && 4 * signs >= boxes)
      refuse(
          "its boxes look like corners [x1, y1, x2, y2], and not COCO's [x, y, w, h]; say which with --box_format xyxy "
          "or xywh");
  }

  /// CVAT marks every brush mask as a crowd, though it is one object. Only CVAT writes the attribute "occluded".
  [[nodiscard]] bool is_left_out_crowd(const Json& annotation) const {
    const Json crowd = unquoted(annotation.value("iscrowd", Json()));
    return (crowd == 1 || crowd == true) && !keys_.crowds && !attributes_of(annotation).contains("occluded");
  }

  [[nodiscard]] Box box_of(const Json& annotation) const {
    Box box = written_box(annotation);
    // Detectron2 says bbox_mode 0 for corners.
    const bool has_corners = keys_.box_format == BoxFormat::automatic ? annotation.value("bbox_mode", Json()) == 0
                                                                      : keys_.box_format == BoxFormat::xyxy;
    if (!has_corners) {
      if (box.x2 <= 0 || box.y2 <= 0)
        refuse("bbox {} is empty; COCO's boxes are [x, y, w, h]", excerpt(annotation["bbox"]));
      box = {box.x1, box.y1, box.x1 + box.x2, box.y1 + box.y2};
    }
    const Json degrees = unquoted(attributes_of(annotation).value("rotation", Json()));
    return degrees.is_number() ? turned_box(box, degrees) : box;
  }

  Json expression_of(const Json& annotation, const Json& image) {
    const std::vector<std::string> names = keys_.text_names_beside_class();
    for (const auto& [key, value] : attributes_of(annotation).items()) {
      if (value.is_string() && key != "rotation" && std::ranges::count(names, letters_and_digits(key)) == 0 &&
          std::ranges::count(keys_.group_names(), letters_and_digits(key)) == 0)
        unused_.insert(key);
    }
    if (Json own = first_field(annotation, names); !own.is_null()) return own;
    Json caption = first_field(image, keys_.text.empty() ? std::vector<std::string>{"caption"} : names);
    const bool is_alone = boxes_of_image_.at(parse_id(annotation, "image_id")) == 1;
    if (caption.is_string() && annotation.contains("tokens_positive"))
      return is_alone ? caption : Json(phrase_in(caption, annotation["tokens_positive"]));
    if (!caption.is_null() && !keys_.text.empty()) return caption;
    if (!caption.is_null()) unused_.insert("caption");
    if (!keys_.text.empty() && names[0] != "category") refuse("it has no {}", keys_.text);
    return entry_for(annotation, "category_id", categories_).value("name", Json());
  }

  Annotation row_of(const Json& annotation) {
    const Json& image = entry_for(annotation, "image_id", images_);
    Json group = first_field(image, keys_.group_names());
    if (group.is_null() && !keys_.group.empty()) group = first_field(annotation, keys_.group_names());
    Json row = {{"image", image.value("file_name", Json())},
                {"bbox", box_to_json(box_of(annotation))},
                {"expression", expression_of(annotation, image)},
                {"bbox_id", annotation.value("id", Json())},
                {"group", group}};
    if (row["image"].is_null()) refuse("its image has no file_name");
    if (!keys_.group.empty() && group.is_null()) refuse("its image has no {}", keys_.group);
    for (const char* key : {"width", "height", "mpp"}) {
      if (const Json value = unquoted(image.value(key, Json())); value != 0) row[key] = value;
    }
    Annotation parsed = parse_annotation(row);
    if (const Json split = first_field(image, {"split"}); split.is_string()) parsed.split = split;
    return parsed;
  }

  /// An object is one row, but each piece of tissue has its own.
  void add_outlined(Annotation row, const std::vector<Shape>& pieces, std::vector<Annotation>& rows) {
    if (!pieces.empty() && keys_.is_tissue && keys_.is_tissue(row.expressions.at(0))) {
      for (const Shape& piece : pieces) {
        for (const Shape& part : repaired(piece)) static_cast<Shape&>(rows.emplace_back(row)) = part;
      }
      return;
    }
    if (!pieces.empty()) row.rings = label_rings(pieces[0]);
    if (pieces.size() > 1) ++broken_;
    rows.push_back(std::move(row));
  }

  const Json& annotations_;
  const Json& listed_images_;
  ForeignKeys keys_;
  CocoIndex images_;
  CocoIndex categories_;
  std::unordered_map<std::string, size_t> boxes_of_image_;
  std::set<std::string> unused_;  // The names of texts that could have been expressions.
  size_t broken_ = 0;
};

}  // namespace

Split read_coco_boxes(const fs::path& path, const ForeignKeys& keys) {
  const Json coco = read_foreign_json(path);
  if (!coco.contains("images") || !coco.contains("annotations") || !coco["annotations"].is_array())
    refuse("{}: is not COCO JSON, which has the lists images and annotations; in CVAT or Label Studio, export as COCO",
           path.string());
  return within(path.string(), [&] { return CocoReader(coco, keys).read(path); });
}

}  // namespace pathvg::datasets
