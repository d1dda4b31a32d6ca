#include "pathvg/datasets/image_files.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/data_set.h"
#include "pathvg/image/image.h"

namespace pathvg {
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

/// The first that is a file, or nothing.
std::string first_file(const std::vector<std::string>& folders, const std::string& name) {
  for (const fs::path folder : folders) {
    if (std::error_code unreachable; fs::is_regular_file(folder / name, unreachable))
      return (folder / name).lexically_normal();
  }
  return "";
}

void refuse_missing_images(const Split& split, const DataOptions& data) {
  std::unordered_set<std::string> seen;
  std::vector<std::string> missing;
  for (const Annotation& row : split.rows) {
    if (row.file.empty() && seen.insert(row.image).second)
      missing.push_back(fmt::format("{}: {}", split.place(row), row.image));
  }
  if (missing.empty()) return;
  refuse("{} missing {}, neither at the path given nor in {}; set --data_root or --image_base:{}", missing.size(),
         missing.size() == 1 ? "image" : "images", fmt::join(image_folders(data), ", "), list_some(missing));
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

void check_images(Split& split, const DataOptions& data) {
  refuse_missing_images(split, data);
  std::unordered_map<std::string, Size> sizes;
  std::vector<std::string> problems;
  std::vector<std::string> resized;
  for (Annotation& row : split.rows) {
    const auto [entry, is_new] = sizes.try_emplace(row.file);
    try {
      if (is_new) entry->second = probe_image(row.file);
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: {}", split.place(row), error.what()));
    }
    if (row.size != Size{} && row.size != entry->second) resized.push_back(split.place(row));
    row.size = entry->second;
  }
  refuse_bad_rows(problems);
  if (!resized.empty()) {
    logger().warn(
        "in {} rows, the first at {}, width and height are not the image's; boxes are read in the image's own pixels",
        resized.size(), resized[0]);
  }
}

void clip_boxes(Split& split) {
  std::vector<std::string> problems;
  size_t clipped = 0;
  for (Annotation& row : split.rows) {
    if (row.size == Size{}) continue;
    const Box inside = clip(row.box, row.size);
    if (inside.area() == 0) {
      problems.push_back(
          fmt::format("{}: the box lies outside its {}x{} image", split.place(row), row.size.width, row.size.height));
    }
    if (inside != row.box) ++clipped;
    row.box = inside;
  }
  refuse_bad_rows(problems);
  if (clipped > 0) logger().warn("{}: clipped {} boxes that overhang their image", split.source, clipped);
}

}  // namespace pathvg
