#include <nlohmann/json.hpp>

#include <unordered_map>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/foreign_boxes.h"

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

/// The value of the first of `names` that the entry has; null if it has none.
Json first_field(const Json& entry, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const auto& [key, value] : entry.items()) {
      if (letters_and_digits(key) == name && !value.is_null() && value != Json("")) return value;
    }
  }
  return nullptr;
}

Json coco_row(const Json& annotation, const Json& image, const ForeignKeys& keys) {
  const Json written = annotation.value("bbox", Json());
  if (!written.is_array() || written.size() != 4) refuse("bbox must be [x, y, w, h], not {}", excerpt(written));
  const auto [x, y, width, height] = parse_box(written, "bbox");
  if (width <= 0 || height <= 0) refuse("bbox {} is empty; COCO's boxes are [x, y, w, h]", excerpt(written));
  Json row = {{"image", image.value("file_name", Json())},
              {"bbox", {x, y, x + width, y + height}},
              {"expression", first_field(annotation, keys.text_names())},
              {"bbox_id", annotation.value("id", Json())},
              {"group", first_field(image, keys.group_names())}};
  if (row["image"].is_null()) refuse("its image has no file_name");
  if (!keys.text.empty() && row["expression"].is_null()) refuse("it has no {}", keys.text);
  if (!keys.group.empty() && row["group"].is_null()) refuse("its image has no {}", keys.group);
  for (const char* key : {"width", "height", "mpp"}) row[key] = image.value(key, Json());
  return row;
}

}  // namespace

Split read_coco_boxes(const fs::path& path, const ForeignKeys& keys) {
  const Json coco = read_json(path);
  if (!coco.contains("images") || !coco.contains("annotations") || !coco["annotations"].is_array())
    refuse("{}: is not COCO JSON, which has the lists images and annotations", path.string());
  if (coco["annotations"].size() > max_rows) refuse("{}: past the limit of 10 million rows", path.string());
  const CocoIndex images = within(path.string(), [&] { return index_by_id(coco, "images"); });
  const CocoIndex categories = within(path.string(), [&] { return index_by_id(coco, "categories"); });
  Split split{path.stem(), path, {}};
  size_t crowds = 0;
  for (size_t number = 0; const Json& annotation : coco["annotations"]) {
    ++number;
    try {
      const Json& image = entry_for(annotation, "image_id", images);
      if (const Json crowd = annotation.value("iscrowd", Json()); crowd == 1 || crowd == true) {
        ++crowds;
        continue;
      }
      Json row = coco_row(annotation, image, keys);
      if (row["expression"].is_null())
        row["expression"] = entry_for(annotation, "category_id", categories).value("name", Json());
      split.rows.emplace_back(parse_annotation(row)).line = number;
    } catch (const InputError& error) {
      split.bad_rows.push_back(fmt::format("{}: annotation {}: {}", path.string(), number, error.what()));
    }
  }
  if (crowds > 0) log_warning("{}: left out {} boxes around crowds", path.string(), crowds);
  return split;
}

}  // namespace pathvg::datasets
