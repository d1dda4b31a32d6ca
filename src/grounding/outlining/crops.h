#pragma once

#include <mutex>

#include "base/core/random.h"
#include "grounding/outlining/crop_labels.h"

namespace pathvg::outlining {

struct CropOptions {
  int side = 128;
  double stain = 0;    ///< How much each stain's amount varies.
  double restain = 0;  ///< The share of crops that are made to look like another laboratory's H&E or IHC.
  uint64_t seed = 0;
};

struct Crop {
  image::Image pixels;
  CropLabels labels;
  size_t image = 0;
};

/// Cuts turned, stretched and restained squares from labelled images, at the model's scale. A crop depends only on the
/// seed, the epoch and its number. Several threads may use the set at once.
class CropSet {
 public:
  /// The crops of one epoch.
  static constexpr size_t size = 2000;

  /// The images must outlive the set.
  CropSet(const std::vector<datasets::LabelledImage>& images, ObjectSpec spec, CropOptions options);

  [[nodiscard]] Crop crop(size_t number, int64_t epoch) const;
  [[nodiscard]] const std::vector<datasets::LabelledImage>& images() const { return *images_; }

 private:
  /// Places to choose from, each with the sum of the weights so far.
  struct Places {
    void add(size_t image, const Box& box, double weight);

    std::vector<std::pair<size_t, Box>> boxes;
    std::vector<double> totals;
  };

  /// An image, and a point in it.
  [[nodiscard]] std::pair<size_t, cv::Point2d> choose_place(Random& random) const;
  [[nodiscard]] double downsample_of(size_t image) const;
  /// It may be smaller than the file, if the model needs less detail.
  [[nodiscard]] image::Image pixels_of_image(size_t image) const;
  [[nodiscard]] CropLabels labels_of(size_t image, const Affine& to_crop, const image::Image& pixels) const;

  const std::vector<datasets::LabelledImage>* images_;
  ObjectSpec spec_;
  CropOptions options_;
  std::vector<std::vector<uint8_t>> class_numbers_;  // Of each image's regions.
  Places anywhere_;
  std::vector<Places> of_class_;
  std::vector<bool> teaches_only_names_;  // For each image.
  mutable std::mutex mutex_;
  mutable std::map<size_t, image::Image> kept_;
  mutable size_t kept_bytes_ = 0;
};

}  // namespace pathvg::outlining
