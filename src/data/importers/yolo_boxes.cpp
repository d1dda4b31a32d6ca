#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include <map>
#include <set>
#include <sstream>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/geometry.h"
#include "base/image/image.h"
#include "base/text/unicode.h"
#include "data/importers/foreign_boxes.h"
#include "data/importers/rounds.h"

namespace pathvg::datasets {
namespace {

struct YoloSet {
  std::map<double, std::string> classes = {};
  std::map<fs::path, std::string> images = {};  ///< Each with its split.
  bool has_keypoints = false;
};

std::vector<fs::path> images_under(const fs::path& folder) { return files_under(folder, image::image_extensions); }

/// A data.yaml often has the paths of another machine, and Roboflow's start with a "../" too many. So a path loses its
/// first folders until it is found under the set's root.
fs::path find_in_set(const fs::path& root, const fs::path& written) {
  std::error_code absent;
  if (written.is_absolute() && fs::exists(written, absent)) return written;
  const std::vector<fs::path> parts(written.begin(), written.end());
  for (size_t first = written.string().starts_with("../") ? 1 : 0; first < parts.size(); ++first) {
    fs::path path = root;
    for (size_t part = first; part < parts.size(); ++part) path /= parts[part].relative_path();
    if (!parts[first].empty() && fs::exists(path, absent)) return path.lexically_normal();
  }
  return fs::exists(root / written, absent) ? (root / written).lexically_normal() : fs::path();
}

/// A source is a folder of images, or a text file that lists them.
void add_yolo_images(const fs::path& source, const std::string& split, YoloSet& set) {
  std::vector<fs::path> images = fs::is_directory(source) ? images_under(source) : std::vector<fs::path>();
  for (const std::string& line : fs::is_directory(source) ? std::vector<std::string>() : read_lines(source)) {
    if (line.empty()) continue;
    const fs::path found = find_in_set(source.parent_path(), line);
    images.push_back(found.empty() ? source.parent_path() / line : found);
  }
  // Small sets often name the training images for val too.
  const auto shared = std::ranges::count_if(images, [&](const fs::path& image) {
    return set.images.try_emplace(fs::absolute(image).lexically_normal(), split).first->second != split;
  });
  if (shared > 0)
    log_warning("{}: {} of these {} images are in an earlier split too, and stay there", source.string(), shared,
                split);
}

std::vector<std::string> sources_of_split(const YAML::Node& data, const std::string& split) {
  std::vector<std::string> sources;
  for (const auto& entry : data) {
    if (split_named(entry.first.as<std::string>()) != split) continue;
    if (entry.second.IsScalar()) sources.push_back(entry.second.as<std::string>());
    for (const auto& source : entry.second) sources.push_back(source.as<std::string>());
  }
  return sources;
}

YoloSet read_data_yaml(const fs::path& file) try {
  const YAML::Node data = YAML::Load(read_file(file));
  if (!data.IsMap() || !data["names"] || data["names"].IsScalar())
    refuse("{}: is not a YOLO data.yaml, which lists the classes under names", file.string());
  YoloSet set{.has_keypoints = data["kpt_shape"].IsDefined()};
  for (const auto& entry : data["names"]) {
    const bool is_map = data["names"].IsMap();
    const double number = is_map ? entry.first.as<double>() : static_cast<double>(set.classes.size());
    set.classes[number] = is_map ? entry.second.as<std::string>() : entry.as<std::string>();
  }
  const fs::path folder = fs::absolute(file).parent_path();
  const fs::path root = data["path"] && data["path"].IsScalar() ? folder / data["path"].as<std::string>() : folder;
  for (const char* split : imported_splits) {
    for (const std::string& written : sources_of_split(data, split)) {
      fs::path source = find_in_set(root, written);
      if (source.empty()) source = find_in_set(folder, written);
      if (source.empty()) {
        log_warning("{}: its {} images are not at {}", file.string(), split, written);
      } else {
        add_yolo_images(source, split, set);
      }
    }
  }
  return set;
} catch (const YAML::Exception& error) {
  refuse("{}: is not a YOLO data.yaml: {}", file.string(), error.what());
}

/// Label Studio, labelImg and CVAT write a list of the classes, and no data.yaml.
YoloSet read_yolo_folder(const fs::path& names_file, const fs::path& images) {
  YoloSet set;
  // A class's number is its line's, so an empty line keeps its place.
  for (const std::string& name : read_lines(names_file)) set.classes.emplace(set.classes.size(), name);
  for (const fs::path& image : images_under(images)) {
    std::string& split = set.images[fs::absolute(image).lexically_normal()];
    for (const fs::path& part : image.parent_path().lexically_relative(images)) {
      if (split.empty()) split = split_among_words(part);
    }
  }
  // CVAT puts the images of a set without splits into obj_train_data.
  const auto is_for_training = [](const auto& image) { return image.second == "train"; };
  if (std::ranges::all_of(set.images, is_for_training)) {
    for (auto& [image, split] : set.images) split.clear();
  }
  return set;
}

/// The label file lies in a folder "labels" where the image lies in "images", or else beside the image or the list of
/// classes.
fs::path label_file_of(const fs::path& image, const fs::path& root) {
  const fs::path beside = fs::path(image).replace_extension(".txt");
  std::string mirrored = beside;
  if (const size_t at = mirrored.rfind("/images/"); at != std::string::npos) mirrored.replace(at, 8, "/labels/");
  for (const fs::path& file :
       {fs::path(mirrored), beside, root / "labels" / beside.filename(), root / beside.filename()}) {
    if (std::error_code absent; fs::is_regular_file(file, absent)) return file;
  }
  return {};
}

/// A line is a class and then, as fractions of the image, either a box's centre and sides or a polygon's points.
Annotation yolo_row(const std::string& line, const YoloSet& set, const fs::path& image, Size size) {
  std::vector<double> numbers;
  std::istringstream words(with_plain_spaces(line));
  for (std::string word; words >> word;) {
    const std::optional<double> number = parse_decimal(word);
    if (!number) refuse("{} is not a number", excerpt(word));
    numbers.push_back(*number);
  }
  const bool is_polygon = numbers.size() >= 7 && numbers.size() % 2 == 1 && !set.has_keypoints;
  // A sixth number is a detector's confidence.
  if (numbers.size() < 5 || (numbers.size() > 6 && !is_polygon && !set.has_keypoints))
    refuse("a line must be a class with x, y, w and h, or with a polygon's points, and this has {} numbers",
           numbers.size());
  if (!set.classes.contains(numbers[0])) refuse("the class {} has no name", numbers[0]);
  if (trim(set.classes.at(numbers[0])).empty())
    refuse("the class {} has an empty name in the list of classes", numbers[0]);
  if (!text::is_utf8(set.classes.at(numbers[0]))) refuse("the class's name is not UTF-8; save the list as UTF-8");
  Box box{numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[1] + numbers[3] / 2,
          numbers[2] + numbers[4] / 2};
  if (is_polygon) box = {numbers[1], numbers[2], numbers[1], numbers[2]};
  for (size_t i = 3; is_polygon && i < numbers.size(); i += 2)
    box = hull(box, {numbers[i], numbers[i + 1], numbers[i], numbers[i + 1]});
  if (std::max(box.x2, box.y2) > 2) refuse("its numbers must be fractions of the image, and not pixels");
  // The fractions have about six digits, and rounding takes away their noise.
  const auto pixels = [](double fraction, int side) { return std::round(100 * fraction * side) / 100; };
  Json outline;
  for (size_t i = 1; is_polygon && i < numbers.size(); i += 2)
    outline[0].push_back({pixels(numbers[i], size.width), pixels(numbers[i + 1], size.height)});
  return parse_annotation({{"image", image.string()},
                           {"outline", outline},
                           {"bbox",
                            {pixels(box.x1, size.width), pixels(box.y1, size.height), pixels(box.x2, size.width),
                             pixels(box.y2, size.height)}},
                           {"expression", set.classes.at(numbers[0])},
                           {"width", size.width},
                           {"height", size.height}});
}

/// Warns of the files with boxes that lie beside the used ones, but belong to no image that pathvg can read.
void warn_of_unused_labels(const std::set<fs::path>& used) {
  std::set<fs::path> folders;
  for (const fs::path& file : used) folders.insert(file.parent_path());
  std::vector<std::string> unused;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : files_in(folder, {".txt"})) {
      const std::string start = used.contains(file) ? "" : read_start(file, 64);
      if (parse_decimal(start.substr(0, start.find(' ')))) unused.push_back(file);
    }
  }
  if (!unused.empty())
    log_warning("left out {} label files, which have no JPEG, PNG, TIFF or BMP image in the set:{}", unused.size(),
                list_some(unused));
}

fs::path description_of_set(const fs::path& path) {
  if (!fs::is_directory(path)) return path;
  for (const char* name : {"data.yaml", "dataset.yaml", "data.yml", "classes.txt", "labels/classes.txt", "obj.names"}) {
    if (fs::exists(path / name)) return path / name;
  }
  refuse("{}: has no data.yaml, classes.txt or obj.names to name the classes", path.string());
}

}  // namespace

Split read_yolo_boxes(const fs::path& path, const ForeignKeys& keys) {
  const fs::path file = description_of_set(path);
  const fs::path root = fs::is_directory(path) ? path : fs::absolute(path).parent_path();
  const std::string extension = ascii_lower(file.extension().string());
  const YoloSet set = extension == ".txt" || extension == ".names"
                          ? read_yolo_folder(file, keys.image_base.empty() ? root : keys.image_base)
                          : read_data_yaml(file);
  if (set.images.empty()) refuse("{}: leads to no image, and YOLO's boxes need their images' sizes", file.string());
  Split split{"yolo", file, {}};
  size_t empty = 0;
  std::set<fs::path> used;
  for (const auto& [image, name] : set.images) {
    const fs::path labels = label_file_of(image, root);
    if (!labels.empty()) used.insert(fs::absolute(labels).lexically_normal());
    try {
      const std::vector<std::string> lines = labels.empty() ? std::vector<std::string>() : read_lines(labels);
      if (std::ranges::all_of(lines, &std::string::empty) && fs::exists(image)) {
        // An empty file says that nothing is there. Without a file, the image may never have been looked at.
        if (labels.empty()) ++empty;
        if (!labels.empty()) split.rows.emplace_back(empty_image(image, "")).split = name;
        continue;
      }
      const Size size = image::probe_image(image);
      for (size_t index = 0; index < lines.size(); ++index) {
        try {
          if (!lines[index].empty()) split.rows.emplace_back(yolo_row(lines[index], set, image, size)).split = name;
        } catch (const InputError& error) {
          split.bad_rows.push_back(fmt::format("{}:{}: {}", labels.string(), index + 1, error.what()));
        }
      }
    } catch (const InputError& error) {
      split.bad_rows.emplace_back(error.what());
    }
  }
  warn_of_unused_labels(used);
  if (empty > 0)
    log_warning("{}: left out {} images without a file of labels; an empty file says that an image has no target",
                file.string(), empty);
  return split;
}

}  // namespace pathvg::datasets
