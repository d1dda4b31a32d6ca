#include "data/importers/set_slides.h"

#include <opencv2/core.hpp>

#include <set>

#include "base/core/digest.h"
#include "base/core/patients.h"
#include "data/importers/foreign_boxes.h"
#include "data/slide/slide.h"
#include "data/splits/tile_names.h"

namespace pathvg::datasets {

SetSlides::SetSlides(fs::path folder, std::span<const Annotation> earlier) : folder_(std::move(folder)) {
  std::set<std::string> images;
  for (const Annotation& row : earlier) {
    if (const std::optional<TilePlace> place = tile_place(row)) {
      tiles_of_name_[place->slide].push_back(row);
      name_of_digest_.emplace(row.slide_digest, place->slide);
    } else if (std::error_code absent; images.insert(row.image).second) {
      whole_images_.emplace(fs::file_size(folder_ / row.image, absent), row);
    }
  }
}

std::span<const Annotation> SetSlides::rows_of(const std::string& name) const {
  const auto found = tiles_of_name_.find(name);
  return found == tiles_of_name_.end() ? std::span<const Annotation>() : found->second;
}

bool SetSlides::is_namesake(const slide::ListedSlide& listed) const {
  const std::span<const Annotation> rows = rows_of(listed.name);
  if (rows.empty() || !rows[0].slide_digest.empty()) return !rows.empty();
  // The first sets kept no digests, so a stored tile is compared with that place on the slide.
  constexpr Size compared{64, 64};
  constexpr double most_loss_by_jpeg = 2;
  const slide::Slide slide(listed.path);
  const slide::Window window = tile_place(rows[0]).value_or(TilePlace()).window & slide.bounds();
  if (window.empty()) return true;
  const image::Image stored = image::read_image(folder_ / rows[0].image);
  const image::Image fresh = slide.read(window, image::size_of(stored));
  const double difference =
      cv::norm(image::resize_image(stored, compared), image::resize_image(fresh, compared), cv::NORM_L1);
  return difference > most_loss_by_jpeg * 3 * compared.width * compared.height;
}

SlideIdentity SetSlides::identify(const slide::ListedSlide& listed) {
  SlideIdentity identity{.name = listed.name,
                         .digest = sampled_digest(listed.path),
                         .group = listed.column(patient_columns),
                         .split = listed.column(split_columns)};
  if (const auto known = name_of_digest_.find(identity.digest); known != name_of_digest_.end()) {
    identity.name = known->second;
  } else if (is_namesake(listed)) {
    identity.name += "-" + identity.digest.substr(0, 6);
  }
  // An image that the set already holds whole may come again as a slide, after it has been searched.
  const auto [first, end] = whole_images_.equal_range(fs::file_size(listed.path));
  for (const auto& [size, row] : std::ranges::subrange(first, end)) {
    if (sampled_digest(folder_ / row.image) == identity.digest)
      identity.group = row.group.empty() ? base_name(row.image) : row.group;
  }
  if (identity.group.empty()) identity.group = identity.name;
  // Two copies of one slide must not be divided.
  identity.group = group_of_digest_.try_emplace(identity.digest, identity.group).first->second;
  if (identity.split.empty()) identity.split = split_named(listed.path.parent_path().filename().string());
  return identity;
}

}  // namespace pathvg::datasets
