#include "data/splits/labelled_image.h"

#include <nlohmann/json.hpp>

#include <unordered_map>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "base/image/image.h"
#include "base/text/trained_texts.h"

namespace pathvg::datasets {

std::vector<LabelledImage> labelled_images(const Split& split, std::optional<Size> size) {
  std::vector<LabelledImage> images;
  std::unordered_map<std::string, size_t> numbers;
  for (const Annotation& row : split.rows) {
    const auto [number, is_new] = numbers.try_emplace(row.file, images.size());
    if (is_new)
      images.push_back({row.file, row.image, row.group.empty() ? row.image : row.group,
                        size ? *size : image::probe_image(row.file), row.mpp});
    LabelledImage& image = images[number->second];
    if (std::abs(row.mpp - image.mpp) > 0.01 * image.mpp)
      refuse("{}: its mpp differs from that of an earlier row of {}", split.place(row), row.image);
    if (row.has_box()) {
      image.regions.push_back(row.region());
    } else {
      image.absent.insert(text::text_key(row.expressions[0]));
    }
    for (const Box& box : row.unknown) {
      if (std::ranges::count(image.unknown, box) == 0) image.unknown.push_back(box);
    }
    image.rejected.insert(image.rejected.end(), row.rejected.begin(), row.rejected.end());
    for (const std::string& text : row.unlabelled) image.unlabelled.insert(text::text_key(text));
  }
  return images;
}

std::string fingerprint(const std::vector<LabelledImage>& images) {
  std::string digest;
  for (const LabelledImage& image : images) {
    std::string text = json_line({digest, base_name(image.name), image.mpp, image.absent, image.unlabelled});
    for (const Region& region : image.regions)
      text += json_line({region.text, region.kind, box_to_json(region.box), rings_to_json(region.rings)});
    for (const Box& box : image.unknown) text += json_line(box_to_json(box));
    digest = sha1(text);
  }
  return digest;
}

}  // namespace pathvg::datasets
