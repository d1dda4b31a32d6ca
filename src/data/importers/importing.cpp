#include "data/importers/importing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <unordered_map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/affine.h"
#include "base/geometry/geometry.h"
#include "base/image/image.h"
#include "base/text/position_words.h"
#include "base/text/trained_texts.h"
#include "data/importers/copies.h"
#include "data/importers/dividing.h"
#include "data/importers/foreign_boxes.h"
#include "data/importers/masks.h"
#include "data/labels/phrases.h"
#include "data/splits/image_files.h"

namespace pathvg::datasets {
namespace {

/// Rewrites each row's image path relative to the output folder, so that the images can stay where they are.
void point_at_images(Split& split, const ImportOptions& options) {
  const fs::path folder = fs::absolute(split.source).parent_path();
  DataOptions data;
  data.data_root = options.image_base.empty() ? folder : options.image_base;
  data.image_base = data.data_root;
  locate_images(split, data);
  // annotations/instances_SUBSET.json lies beside SUBSET/ in COCO itself, and images/ or images/SUBSET/ in CVAT's
  // export.
  const std::string subset = split.name.substr(split.name.find('_') + 1);
  const std::vector<fs::path> other_folders =
      options.image_base.empty()
          ? std::vector{folder / "../images", folder / "../images" / subset, folder / ".." / subset}
          : std::vector{options.image_base / subset};
  size_t missing = 0;
  for (Annotation& row : split.rows) {
    for (const fs::path& other : other_folders) {
      if (std::error_code absent; row.file.empty() && fs::is_regular_file(other / row.image, absent))
        row.file = (other / row.image).lexically_normal();
    }
    if (row.file.empty()) {
      ++missing;
      continue;
    }
    row.image = fs::proximate(fs::absolute(row.file).parent_path(), fs::absolute(options.output_dir)) /
                fs::path(row.file).filename();
    if (storable_name(row.image) != row.image)
      refuse("{}: its path is not UTF-8, so a split cannot hold it; rename it", storable_name(row.file));
  }
  if (missing > 0)
    log_warning("the images of {} rows are not in {}; give their folder as --image_base, here or in training", missing,
                data.data_root.string());
}

/// What a file such as instances_val2017.json, or its folder, says about its split.
std::string split_of_file(const fs::path& file) {
  const std::string named = split_among_words(file.stem());
  return named.empty() ? split_named(file.parent_path().filename().string()) : named;
}

/// The parts of a set, each with its split. A folder may have a subfolder for each split, as Roboflow's has.
/// `extension` is empty for a format in which a folder is one part.
std::vector<std::pair<fs::path, std::string>> parts_of_set(const fs::path& source, const std::string& extension) {
  if (!fs::is_directory(source)) return {{source, ""}};
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(source)) {
    if (entry.is_directory() && !split_named(entry.path().filename().string()).empty()) folders.insert(entry);
  }
  if (!extension.empty() && fs::is_directory(source / "annotations")) folders = {source / "annotations"};
  if (folders.empty()) folders = {source};
  std::vector<std::pair<fs::path, std::string>> parts;
  for (const fs::path& folder : folders) {
    if (extension.empty()) {
      parts.emplace_back(folder, folder == source ? "" : split_named(folder.filename().string()));
    } else {
      for (const fs::path& file : files_in(folder, {extension})) parts.emplace_back(file, split_of_file(file));
    }
  }
  if (parts.size() == 1) parts[0].second.clear();
  return parts;
}

Split read_foreign_set(const ImportOptions& options, Phrases& phrases) {
  if (!options.masks.empty()) {
    Split split = read_masks(options.masks, options.text, phrases);
    point_at_images(split, options);
    return split;
  }
  struct Format {
    fs::path source;
    std::string extension;
    Split (*read)(const fs::path&, const ForeignKeys&);
  };
  const std::array<Format, 4> formats{{{options.coco, ".json", read_coco_boxes},
                                       {options.csv, ".csv", read_csv_boxes},
                                       {options.voc, "", read_voc_boxes},
                                       {options.yolo, "", read_yolo_boxes}}};
  const Format& format = *std::ranges::find_if(formats, [](const Format& one) { return !one.source.empty(); });
  Split all{"all", format.source, {}};
  const auto parts = options.yolo.empty() ? parts_of_set(format.source, format.extension)
                                          : std::vector{std::pair{options.yolo, std::string()}};
  const auto is_tissue = [&](const std::string& name) { return options.is_tissue(phrases.of(name)); };
  for (const auto& [path, name] : parts) {
    ImportOptions own = options;
    if (const fs::path inner = options.image_base / (fs::is_directory(path) ? path : path.parent_path()).filename();
        !split_named(inner.filename().string()).empty() && !name.empty() && !options.image_base.empty() &&
        fs::is_directory(inner))
      own.image_base = inner;
    Split part = format.read(path, {options.group_key, options.text_key, options.box_size, options.box_format,
                                    options.crowds, own.image_base, options.text, is_tissue});
    point_at_images(part, own);
    for (Annotation& row : part.rows) {
      if (row.split.empty()) row.split = name;
      all.rows.push_back(std::move(row));
    }
    std::ranges::move(part.bad_rows, std::back_inserter(all.bad_rows));
  }
  if (all.rows.size() > max_rows) refuse("{}: past the limit of 10 million rows", all.source);
  return all;
}

/// Boxes that were drawn on a resized copy are scaled to the image. Rows whose images are not at hand stay as they are.
void fit_to_images(Split& split) {
  std::unordered_map<std::string, Size> sizes;
  std::set<std::string> drawn_on_image;
  for (const Annotation& row : split.rows) {
    if (row.file.empty() || row.size == Size{}) continue;
    if (!sizes.contains(row.file)) failure_of_item(row.file, [&] { sizes[row.file] = image::probe_image(row.file); });
    if (!fits_stated_size(row)) drawn_on_image.insert(row.file);
  }
  std::erase_if(split.rows, [&](const Annotation& row) {
    const auto found = sizes.find(row.file);
    if (found == sizes.end() || row.size == Size{} || drawn_on_image.contains(row.file)) return false;
    const auto [width, height] = found->second;
    if (std::abs(1.0 * height * row.size.width / width - row.size.height) <= 1) return false;
    split.bad_rows.push_back(fmt::format("{} is {}x{}, but its box was drawn on a picture of another shape, {}x{}",
                                         row.file, width, height, row.size.width, row.size.height));
    return true;
  });
  for (Annotation& row : split.rows) {
    if (!sizes.contains(row.file) || row.size == Size{}) continue;
    const Size size = sizes[row.file];
    const double factor = drawn_on_image.contains(row.file) ? 1 : 1.0 * size.width / row.size.width;
    row.box = scaled(row.box, factor);
    row.rings = warp(Shape(row), Affine::scale(factor)).rings;
    for (Box& box : row.unknown) box = scaled(box, factor);
    row.mpp /= factor;
    row.size = size;
  }
}

/// Gives each image that the set lists without a box a negative row for each class.
void add_absences(Split& split, const std::vector<Annotation>& empty_images) {
  std::set<std::string> texts;
  for (const Annotation& row : split.rows) {
    if (row.kind != Kind::tissue) texts.insert(row.expressions[0]);
  }
  if (!empty_images.empty() && !names_classes(texts, split.rows.size())) {
    log_info("left out {} images without a box, since the texts are no classes", empty_images.size());
    return;
  }
  for (const Annotation& row : empty_images) {
    for (const std::string& text : texts) split.rows.emplace_back(row).expressions = {text};
  }
}

}  // namespace

bool ImportOptions::is_tissue(const std::string& class_text) const {
  return std::ranges::count(tissue, text::text_key(class_text), text::text_key) > 0;
}

void refuse_or_skip_bad_rows(const Split& split, bool skip_invalid) {
  if (!split.bad_rows.empty() && !skip_invalid)
    refuse("{} bad rows; mend them, or leave them out with --skip_invalid:{}", split.bad_rows.size(),
           list_some(split.bad_rows));
  if (!split.bad_rows.empty()) log_warning("left out {} bad rows:{}", split.bad_rows.size(), list_some(split.bad_rows));
  if (split.rows.empty()) refuse("{}: has no box to import", split.source);
}

void group_by_pattern(Split& split, const std::string& pattern, std::string (*name_of)(const Annotation&)) try {
  if (pattern.empty()) return;
  const std::regex expression(pattern);
  for (Annotation& row : split.rows) {
    const std::string name = name_of(row).substr(0, 255);
    std::smatch match;
    if (!std::regex_search(name, match, expression) || match.length(match.size() > 1 ? 1 : 0) == 0)
      refuse("--group_pattern finds no patient or slide in the name {}", name);
    row.group = match.str(match.size() > 1 ? 1 : 0);
  }
} catch (const std::regex_error& error) {
  refuse("--group_pattern is no regular expression: {}", error.what());
}

Split import_boxes(const ImportOptions& options) {
  Phrases phrases(options.phrases);
  Split split = read_foreign_set(options, phrases);
  fit_to_images(split);
  std::vector<Annotation> empty_images;
  for (Annotation& row : split.rows) {
    if (row.mpp == 0 || options.cutting.mpp > 0) row.mpp = options.cutting.mpp;
    if (row.expressions.empty()) empty_images.push_back(row);
    for (std::string& expression : row.expressions)
      expression = options.masks.empty() ? phrases.of(expression) : expression;
    if (row.kind == Kind::object && row.has_box() && options.is_tissue(row.expressions[0])) row.kind = Kind::tissue;
    std::erase(row.expressions, "");
  }
  std::erase_if(split.rows, [](const Annotation& row) { return row.expressions.empty(); });
  phrases.warn_of_unused();
  refuse_or_skip_bad_rows(split, options.skip_invalid);
  add_absences(split, empty_images);
  settle_own_splits(split, options.own_splits);
  group_by_pattern(split, options.group_pattern, [](const Annotation& row) { return base_name(row.image); });
  group_by_known_names(split);
  if (split.rows[0].group.empty() && !has_own_splits(split))
    log_warning(
        "no patient or slide is named, so one's images may fall in several splits; set --group_key or --group_pattern");
  join_copies(split);
  return split;
}

bool names_classes(const std::set<std::string>& texts, size_t targets) {
  constexpr size_t handful = 8;
  constexpr size_t most_classes = 200;
  return (texts.size() <= handful || (2 * texts.size() <= targets && texts.size() <= most_classes)) &&
         std::ranges::none_of(texts, text::names_part_of_image);
}

}  // namespace pathvg::datasets
