#include "data/splits/image_files.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/image/image.h"
#include "data/splits/data_set.h"

namespace pathvg::datasets {
namespace {

std::vector<std::string> image_folders(const DataOptions& data) {
  std::vector<std::string> folders;
  if (!data.image_base.empty()) folders.push_back(data.image_base);
  const fs::path root = data.data_root;
  for (const char* name : {"images", "refpath_image", "refpath_images"}) folders.push_back(root / name);
  if (!data.dataset.empty()) folders.push_back(root / data.dataset / "images");
  if (is_transcp_set(data.dataset)) folders.push_back(root / "other/COCO2014/train2014");
  return folders;
}

/// The path of `name` in the first folder that has such a file, or an empty string if none has.
std::string first_file(const std::vector<std::string>& folders, const std::string& name) {
  for (const fs::path folder : folders) {
    if (std::error_code unreachable; fs::is_regular_file(folder / name, unreachable))
      return (folder / name).lexically_normal();
  }
  return "";
}

void refuse_wrong_sizes(const std::vector<std::string>& rows) {
  if (rows.empty()) return;
  refuse(
      "in {} rows, width and height are not the image's, so their boxes may have been drawn on a resized copy; scale "
      "the boxes or, if they are in the image's own pixels, remove width and height:{}",
      rows.size(), list_some(rows));
}

}  // namespace

void BaseNames::claim(const std::string& path) {
  const auto [earlier, is_new] = path_of_name_.try_emplace(base_name(path), path);
  if (!is_new && earlier->second != path &&
      fs::path(earlier->second).lexically_normal() != fs::path(path).lexically_normal()) {
    refuse("{} and {} have the same base name, so one folder cannot tell them apart; rename one", earlier->second,
           path);
  }
}

void locate_images(Split& split, const DataOptions& data) {
  const std::vector<std::string> roots{data.data_root, ""};
  const std::vector<std::string> folders = image_folders(data);
  std::unordered_set<std::string> found_by_name;
  BaseNames names;
  for (Annotation& row : split.rows) {
    row.file = first_file(roots, row.image);
    if (!row.file.empty()) continue;
    row.file = first_file(folders, base_name(row.image));
    if (!row.file.empty()) found_by_name.insert(row.file);
  }
  for (const Annotation& row : split.rows) {
    if (found_by_name.contains(row.file)) within(split.place(row), [&] { names.claim(row.image); });
  }
}

bool fits_stated_size(const Annotation& row) {
  return row.box.x2 <= 1.05 * row.size.width && row.box.y2 <= 1.05 * row.size.height;
}

ImageFaults measure_images(Split& split, const std::function<Size(const std::string&)>& measure) {
  ImageFaults faults;
  std::unordered_set<std::string> missing;
  std::unordered_map<std::string, Size> sizes;  // Zero for a file that cannot be read.
  for (Annotation& row : split.rows) {
    if (row.file.empty()) {
      if (missing.insert(row.image).second)
        faults.missing.push_back(fmt::format("{}: {}", split.place(row), row.image));
      continue;
    }
    const auto [entry, is_new] = sizes.try_emplace(row.file);
    Size& size = entry->second;
    try {
      if (is_new) size = measure(row.file);
    } catch (const InputError& error) {
      faults.unreadable.push_back(fmt::format("{}: {}", split.place(row), error.what()));
    }
    if (size == Size{}) continue;
    if (row.size != Size{} && row.size != size && row.has_box() && fits_stated_size(row)) {
      faults.wrong_sizes.push_back(fmt::format("{}: {}x{}, but {} is {}x{}", split.place(row), row.size.width,
                                               row.size.height, row.image, size.width, size.height));
    }
    row.size = size;
  }
  return faults;
}

void measure_images_at_hand(Split& split, const DataOptions& data) {
  try {
    locate_images(split, data);
  } catch (const InputError& error) {
    log_warning("the images are not used: {}", error.what());
    for (Annotation& row : split.rows) row.file.clear();
  }
  refuse_wrong_sizes(measure_images(split, image::probe_image).wrong_sizes);
}

BoxFaults fit_boxes(Split& split) {
  BoxFaults faults;
  for (size_t index = 0; index < split.rows.size(); ++index) {
    Annotation& row = split.rows[index];
    if (!row.has_box()) continue;
    const Box inside = row.size == Size{} ? row.box : clip(row.box, row.size);
    if (inside.area() == 0) {
      faults.outside.push_back(index);
    } else if (inside != row.box && row.kind != Kind::point) {
      faults.overhanging.push_back(index);
      row.box = inside;
    }
  }
  return faults;
}

void check_images(Split& split, const DataOptions& data) {
  const auto [missing, unreadable, wrong_sizes] = measure_images(split, image::probe_image);
  if (!missing.empty()) {
    refuse("{} missing {}, neither at the path given nor in {}; set --data_root or --image_base:{}", missing.size(),
           missing.size() == 1 ? "image" : "images", fmt::join(image_folders(data), ", "), list_some(missing));
  }
  refuse_bad_rows(unreadable);
  refuse_wrong_sizes(wrong_sizes);
}

void clip_boxes(Split& split) {
  const auto [outside, overhanging] = fit_boxes(split);
  std::vector<std::string> problems;
  for (const size_t index : outside) {
    const Annotation& row = split.rows[index];
    problems.push_back(
        fmt::format("{}: the box lies outside its {}x{} image", split.place(row), row.size.width, row.size.height));
  }
  refuse_bad_rows(problems);
  if (!overhanging.empty())
    log_warning("{}: clipped {} boxes that overhang their image", split.source, overhanging.size());
}

}  // namespace pathvg::datasets
