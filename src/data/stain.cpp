#include "pathvg/data/stain.h"

#include <opencv2/core.hpp>

namespace pathvg {
namespace {

/// Columns: the red, green and blue densities of haematoxylin, eosin and DAB.
cv::Matx33d stain_densities() { return {0.65, 0.07, 0.27, 0.70, 0.99, 0.57, 0.29, 0.11, 0.78}; }

/// The amounts of the three stains become `mix` * amounts + `added`.
void remix_stains(Image& image, const cv::Matx33d& mix, const cv::Vec3d& added) {
  cv::Mat1f densities(1, 256);
  for (int level = 0; level < 256; ++level) densities(level) = -std::log(static_cast<float>(level + 1) / 256);
  cv::Mat negated_change;
  cv::hconcat(-(stain_densities() * mix * stain_densities().inv()), -(stain_densities() * added), negated_change);
  cv::Mat values;
  cv::LUT(image, densities, values);
  cv::transform(values, values, negated_change);
  cv::exp(values, values);
  values.convertTo(image, CV_8U, 256, -1);
}

}  // namespace

void jitter_stain(Image& image, Random& random) {
  cv::Vec3d strength;
  cv::Vec3d background;
  for (int stain = 0; stain < 3; ++stain) {
    strength[stain] = random.uniform(0.8, 1.2);
    background[stain] = random.uniform(-0.05, 0.05);
  }
  remix_stains(image, cv::Matx33d::diag(strength), background);
}

void restain_as_ihc(Image& image) { remix_stains(image, {0, 0.5, 0, 0, 0, 0, 1.2, 0, 0}, {}); }

}  // namespace pathvg
