#include "data/importers/masks.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "base/geometry/affine.h"
#include "base/geometry/tracing.h"
#include "base/image/label_picture.h"
#include "data/importers/foreign_boxes.h"

namespace pathvg::datasets {
namespace {

/// An image and its label pictures, any of which may be missing.
struct MaskedImage {
  fs::path image;
  fs::path objects;
  fs::path classes;
  std::string split;
};

/// Gathers the files of one split by their stems.
std::vector<MaskedImage> pair_files(const fs::path& folder, const std::string& split) {
  std::map<std::string, MaskedImage> by_stem;
  const auto add = [&](const fs::path& file, fs::path MaskedImage::* role) {
    std::string stem = file.stem();
    if (stem.ends_with("_flows") || stem.ends_with("_cp_output")) return;
    // Cellpose keeps NAME_masks.png beside NAME.png, or beside NAME_img.png.
    const std::map<std::string, fs::path MaskedImage::*> endings{
        {"_cp_masks", &MaskedImage::objects}, {"_img", role}, {"_masks", &MaskedImage::objects}};
    for (const auto& [ending, its_role] : endings) {
      if (!stem.ends_with(ending)) continue;
      stem.resize(stem.size() - ending.size());
      if (role == &MaskedImage::image) role = its_role;
    }
    if (const fs::path other = std::exchange(by_stem[stem].*role, file); !other.empty())
      refuse("{} and {} are for the same image; remove one", other.string(), file.string());
    by_stem[stem].split = split;
  };
  const std::map<std::string, fs::path MaskedImage::*> roles{{"images", &MaskedImage::image},
                                                             {"objects", &MaskedImage::objects},
                                                             {"masks", &MaskedImage::objects},
                                                             {"classes", &MaskedImage::classes}};
  bool has_images = false;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const auto role = roles.find(ascii_lower(entry.path().filename().string()));
    if (role == roles.end() || !entry.is_directory()) continue;
    has_images |= role->first == "images";
    for (const fs::path& file : files_under(entry, image::image_extensions)) add(file, role->second);
  }
  for (const fs::path& file : has_images ? std::vector<fs::path>() : files_in(folder, image::image_extensions))
    add(file, &MaskedImage::image);
  std::vector<MaskedImage> images;
  for (auto& [stem, files] : by_stem) images.push_back(std::move(files));
  return images;
}

std::vector<MaskedImage> list_masked_images(const fs::path& folder) {
  if (!fs::is_directory(folder))
    refuse("{}: is no folder; --masks takes one with images/, and objects/ or classes/", folder.string());
  std::set<fs::path> parts;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && !split_named(entry.path().filename().string()).empty()) parts.insert(entry);
  }
  if (parts.empty()) return pair_files(folder, "");
  std::vector<MaskedImage> images;
  for (const fs::path& part : parts)
    std::ranges::move(pair_files(part, parts.size() > 1 ? split_named(part.filename().string()) : ""),
                      std::back_inserter(images));
  return images;
}

/// A number's pixels may lie in several pieces. Crumbs beside the main piece are slips of the pen, but a picture that
/// only marks what is foreground has an object in every piece.
std::vector<Shape> objects_of_number(const Patch& pixels, bool is_only_foreground, const fs::path& file) {
  constexpr double largest_crumb = 20;
  constexpr int most_pieces = 5;
  std::vector<Shape> pieces = outlines_of(pixels);
  if (is_only_foreground) return pieces;
  if (std::ranges::count_if(pieces, [](const Shape& piece) { return piece.area() > largest_crumb; }) > most_pieces)
    refuse("{}: one number is in {} places, so its numbers are classes and not objects; move such pictures to classes/",
           file.string(), pieces.size());
  std::erase_if(pieces, [least = pieces[0].area() / 4](const Shape& piece) { return piece.area() < least; });
  return pieces;
}

class MaskReader {
 public:
  MaskReader(std::string text, Phrases& phrases) : text_(std::move(text)), phrases_(phrases) {}

  [[nodiscard]] std::vector<Annotation> rows_of(const MaskedImage& files) const {
    if (files.image.empty())
      refuse("{}: has no image of that name", (files.objects.empty() ? files.classes : files.objects).string());
    if (files.objects.empty() && files.classes.empty())
      refuse("{}: has no label picture of that name in objects/, classes/ or masks/", files.image.string());
    Annotation blank = empty_image(fs::absolute(files.image).lexically_normal(), "");
    blank.size = image::probe_image(files.image);
    blank.split = files.split;
    blank.exhaustive = !files.objects.empty();
    const image::LabelPicture classes =
        files.classes.empty() ? image::LabelPicture() : image::read_label_picture(files.classes, blank.size);
    std::vector<Annotation> rows;
    for (const Region& region :
         files.objects.empty() ? tissue_in(classes, files) : objects_in(files, classes, blank.size)) {
      if (region.text.empty()) continue;
      static_cast<Shape&>(rows.emplace_back(blank)) = region;
      rows.back().expressions = {region.text};
    }
    return rows.empty() && !files.objects.empty() ? std::vector{blank} : rows;
  }

 private:
  [[nodiscard]] std::string text_of(int number, const image::LabelPicture& classes, const fs::path& file) const {
    const std::string name = classes.is_coloured ? fmt::format("#{:06x}", number) : std::to_string(number);
    if (number != 0 && phrases_.has(name)) return phrases_.of(name);
    if (!text_.empty() && (number == 0 || phrases_.empty())) return text_;
    if (number == 0) refuse("{}: an object has no class; name such objects with --text", file.string());
    refuse("{}: no table names its {} {}; give --phrases a table with a line such as {},Tumor", file.string(),
           classes.is_coloured ? "colour" : "class number", name, name);
  }

  [[nodiscard]] std::vector<Region> objects_in(const MaskedImage& files, const image::LabelPicture& classes,
                                               Size size) const {
    const image::LabelPicture objects = image::read_label_picture(files.objects, size);
    const std::map<int, Patch> patches = patches_of(objects.numbers);
    if (objects.is_coloured && !patches.empty())
      refuse("{}: is painted in colours, and a picture of objects has a number for each; save it as a grey PNG or TIFF",
             files.objects.string());
    std::vector<Region> regions;
    for (const auto& [number, pixels] : patches) {
      for (const Shape& shape : objects_of_number(pixels, patches.size() == 1, files.objects))
        regions.push_back({shape, text_of(commonest_class(shape, classes), classes,
                                          files.classes.empty() ? files.objects : files.classes)});
    }
    return regions;
  }

  static int commonest_class(const Shape& shape, const image::LabelPicture& classes) {
    std::map<int, int> votes;
    for (const auto& [y, x1, x2] : pixels_of(shape, {{0, 0}, classes.numbers.size()})) {
      for (int x = x1; x < x2; ++x) ++votes[classes.numbers(y, x)];
    }
    votes[0] = 0;
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  [[nodiscard]] std::vector<Region> tissue_in(const image::LabelPicture& classes, const MaskedImage& files) const {
    // Tracing in squares keeps every row within the limit on a line's length.
    constexpr int side = 1024;
    std::vector<Region> regions;
    for (int y = 0; y < classes.numbers.rows; y += side) {
      for (int x = 0; x < classes.numbers.cols; x += side) {
        const cv::Rect square = cv::Rect(x, y, side, side) & cv::Rect({0, 0}, classes.numbers.size());
        for (const auto& [number, pixels] : patches_of(classes.numbers(square))) {
          const std::string text = text_of(number, classes, files.classes);
          for (const Shape& shape : outlines_of(pixels))
            regions.emplace_back(Region{warp(shape, Affine::shift(x, y)), text}).kind = Kind::tissue;
        }
      }
    }
    return regions;
  }

  std::string text_;
  Phrases& phrases_;
};

}  // namespace

Split read_masks(const fs::path& folder, const std::string& text, Phrases& phrases) {
  const std::vector<MaskedImage> images = list_masked_images(folder);
  const MaskReader reader(text, phrases);
  Split split{"masks", folder, {}};
  Progress progress({"tracing", "images", std::ssize(images)});
  for (int64_t done = 0; const MaskedImage& files : images) {
    const std::string failure =
        failure_of_item(files.image, [&] { std::ranges::move(reader.rows_of(files), std::back_inserter(split.rows)); });
    if (!failure.empty()) split.bad_rows.push_back(failure);
    progress.update(++done);
  }
  return split;
}

}  // namespace pathvg::datasets
