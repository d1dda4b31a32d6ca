#include "ml/pipeline/colour_jitter.h"

#include <opencv2/core.hpp>

#include <array>
#include <cmath>

namespace pathvg::pipeline {
namespace {

const cv::Matx13d luma(0.299, 0.587, 0.114);

void scale_brightness(image::Image& image, double factor) { image.convertTo(image, -1, factor); }

void scale_contrast(image::Image& image, double factor) {
  const cv::Scalar mean = cv::mean(image);
  image.convertTo(image, -1, factor, (1 - factor) * luma.dot({mean[0], mean[1], mean[2]}));
}

void scale_saturation(image::Image& image, double factor) {
  cv::transform(image, image, cv::Matx33d::eye() * factor + cv::Matx31d::ones() * luma * (1 - factor));
}

}  // namespace

void jitter_colour(image::Image& image, Random& random) {
  std::array changes{scale_brightness, scale_contrast, scale_saturation};
  random.shuffle(changes);
  for (const auto change : changes) change(image, random.uniform(0.6, 1.4));
}

void jitter_stain(image::Image& image, double strength, Random& random) {
  cv::Mat3b table(1, 256);
  for (int channel = 0; channel < 3; ++channel) {
    const double factor = random.uniform(1 - strength, 1 + strength);
    for (int level = 0; level < 256; ++level)
      table(level)[channel] = cv::saturate_cast<uint8_t>(255 * std::pow(level / 255.0, factor));
  }
  cv::LUT(image, table, image);
}

}  // namespace pathvg::pipeline
