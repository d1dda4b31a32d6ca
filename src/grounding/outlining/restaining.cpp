#include "grounding/outlining/restaining.h"

#include <opencv2/imgproc.hpp>

#include "base/image/stains.h"

namespace pathvg::outlining {
namespace {

cv::Mat3f densities_of(const image::Image& image) {
  cv::Mat3f densities;
  cv::LUT(image, image::density_table(), densities);
  return densities;
}

void set_densities(image::Image& image, const cv::Mat3f& densities) {
  cv::Mat3f light;
  cv::exp(densities * -std::log(10.0), light);
  light.convertTo(image, CV_8U, 255);
}

float between(double low, double high, Random& random) { return static_cast<float>(random.uniform(low, high)); }

/// A factor whose logarithm is within `spread` of 0.
float factor_within(double spread, Random& random) {
  return static_cast<float>(std::exp(random.uniform(-spread, spread)));
}

}  // namespace

void vary_stains(image::Image& image, double strength, Random& random) {
  const cv::Matx33f mixing = image::stain_colours().t();
  cv::Vec3f amounts;
  for (float& amount : amounts.val) amount = factor_within(strength, random);
  const cv::Matx33f change =
      mixing * cv::Matx33f::diag(amounts) * mixing.inv() * factor_within(strength * 2 / 3, random);
  cv::Scalar tint;
  for (int channel = 0; channel < 3; ++channel) tint[channel] = random.uniform(-strength, strength) / 14;
  cv::Mat3f densities;
  cv::transform(densities_of(image), densities, change);
  set_densities(image, densities + tint);
  if (random.chance(0.2)) cv::GaussianBlur(image, image, {}, random.uniform(0.4, 1));
}

void restain_as_another_lab(image::Image& image, const cv::Mat1f& darker, Random& random) {
  // Eosin runs from pink to brick red, and haematoxylin from blue to nearly black.
  const cv::Vec3f blue =
      cv::normalize(cv::Vec3f{between(0.5, 0.75, random), between(0.65, 0.85, random), between(0.2, 0.55, random)});
  const cv::Vec3f red = cv::normalize(cv::Vec3f{between(0.03, 0.35, random), 1, between(0.1, 0.75, random)});
  const cv::Vec3f of_haematoxylin = blue * factor_within(0.45, random);
  const cv::Vec3f of_eosin = red * factor_within(0.7, random);
  // A thick or overstained section has both stains in all its tissue, which leaves the nuclei little contrast.
  cv::Vec3f haze = blue * std::pow(between(0, 0.9, random), 2.0F);
  haze += red * std::pow(between(0, 0.9, random), 2.0F);
  const cv::Vec3f chromatin = blue * (random.chance(0.3) ? between(0.1, 0.5, random) : 0);
  cv::Mat3f densities = densities_of(image);
  for (auto share = darker.begin(); cv::Vec3f& pixel : densities) {
    constexpr float glass = 0.12F;
    const float stained = std::max(pixel[0] + pixel[1] + pixel[2] - glass, 0.0F);
    const cv::Vec3f stains = image::unmixed(pixel);
    pixel = stains[0] * of_haematoxylin + stains[1] * of_eosin + stained / (stained + 0.3F) * haze + *share * chromatin;
    ++share;
  }
  set_densities(image, densities);
  if (random.chance(0.6)) {
    // Other scanners are softer or sharper.
    image::Image soft;
    cv::GaussianBlur(image, soft, {}, 1.2);
    const double sharpness = random.uniform(0, 1.8);
    cv::addWeighted(image, sharpness, soft, 1 - sharpness, 0, image);
  }
}

void restain_with_dab(image::Image& image, const cv::Mat1f& positive, Random& random) {
  const cv::Matx33f colours = image::stain_colours();
  const auto varied = [&](cv::Vec3f colour) {
    for (float& channel : colour.val) channel *= factor_within(0.12, random);
    return colour;
  };
  // A counterstain is bluer and paler than the haematoxylin of H&E.
  cv::Vec3f blue = varied({colours(0, 0), colours(0, 1), colours(0, 2)});
  blue[1] *= between(0.75, 1, random);
  blue *= between(0.35, 1, random);
  cv::Vec3f brown = varied({0.38F, 0.58F, 0.72F});
  brown *= between(0.6, 2, random);
  const bool stains_cytoplasm = random.chance(0.15);
  const cv::Vec3f rest = (stains_cytoplasm ? brown : blue) * between(0.05, 0.5, random);
  cv::Mat3f densities = densities_of(image);
  for (auto share = positive.begin(); cv::Vec3f& pixel : densities) {
    const cv::Vec3f stains = image::unmixed(pixel);
    const float nuclear = std::max(stains[0], 0.0F);
    pixel = (1 - *share) * nuclear * blue + *share * (nuclear + 0.1F) * brown + std::max(stains[1], 0.0F) * rest;
    ++share;
  }
  set_densities(image, densities);
}

}  // namespace pathvg::outlining
