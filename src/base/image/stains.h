#pragma once

#include <opencv2/core.hpp>

namespace pathvg::image {

// Light is absorbed by each stain in proportion to its amount, so optical densities add up (Ruifrok and Johnston,
// 2001).

/// The optical density in red, green and blue of a unit of haematoxylin, of eosin and of DAB, one to a row.
inline cv::Matx33f stain_colours() {
  cv::Matx33f colours(0.65F, 0.70F, 0.29F, 0.07F, 0.99F, 0.11F, 0.27F, 0.57F, 0.78F);
  for (int stain = 0; stain < 3; ++stain) {
    const auto length = static_cast<float>(cv::norm(colours.row(stain)));
    for (int channel = 0; channel < 3; ++channel) colours(stain, channel) /= length;
  }
  return colours;
}

/// The amounts of the three stains that give an optical density.
inline cv::Vec3f unmixed(const cv::Vec3f& density) {
  static const cv::Matx33f unmixing = stain_colours().t().inv();
  return unmixing * density;
}

/// The optical density, to the base 10, of each 8-bit value.
inline const cv::Mat1f& density_table() {
  static const cv::Mat1f table = [] {
    cv::Mat1f densities(1, 256);
    for (int value = 0; value < 256; ++value)
      densities(value) = -std::log10(static_cast<float>(std::max(value, 1)) / 255);
    return densities;
  }();
  return table;
}

}  // namespace pathvg::image
