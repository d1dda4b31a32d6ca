#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>

#include "pathvg/data/sample.h"
#include "pathvg/text/position_words.h"

namespace pathvg {
namespace {

constexpr int crop_tries = 20;
const cv::Matx13d luma(0.299, 0.587, 0.114);

Box corners_of(const cv::Rect& window) { return {1.0 * window.x, 1.0 * window.y, 1.0 * window.br().x, 1.0 * window.br().y}; }

bool keeps_half(const cv::Rect& window, const Box& box) { return intersection(corners_of(window), box).area() >= 0.5 * box.area(); }

/// Targets of which less than half remains are dropped.
void cut_scene(Scene& scene, const cv::Rect& window) {
  scene.image = scene.image(window);
  std::erase_if(scene.targets, [&](const Box& box) { return !keeps_half(window, box); });
  for (Box& box : scene.targets) {
    box = clip({box.x1 - window.x, box.y1 - window.y, box.x2 - window.x, box.y2 - window.y}, size_of(scene.image));
  }
}

/// Sides of 384 to 600, measured as if the image's short side were 400, 500 or 600.
void crop_at_random(Scene& scene, Random& random) {
  const Size size = size_of(scene.image);
  const double pixel = std::min(size.width, size.height) / random.pick(std::array{400.0, 500.0, 600.0});
  const auto side = [&](int whole) { return std::clamp(static_cast<int>(random.uniform(384 * pixel, std::min(600 * pixel, 1.0 * whole))), 1, whole); };
  for (int attempt = 0; attempt < crop_tries; ++attempt) {
    cv::Rect window;
    window.width = side(size.width);
    window.height = side(size.height);
    window.x = random.integer(0, size.width - window.width);
    window.y = random.integer(0, size.height - window.height);
    if (keeps_half(window, scene.targets[0])) {
      cut_scene(scene, window);
      return;
    }
  }
}

void scale_brightness(Image& image, double factor) { image.convertTo(image, -1, factor); }

void scale_contrast(Image& image, double factor) {
  const cv::Scalar mean = cv::mean(image);
  image.convertTo(image, -1, factor, (1 - factor) * luma.dot({mean[0], mean[1], mean[2]}));
}

void scale_saturation(Image& image, double factor) {
  cv::transform(image, image, cv::Matx33d::eye() * factor + cv::Matx31d::ones() * luma * (1 - factor));
}

void jitter_colour(Image& image, Random& random) {
  std::array changes{scale_brightness, scale_contrast, scale_saturation};
  random.shuffle(changes);
  for (const auto change : changes) change(image, random.uniform(0.6, 1.4));
}

void mirror_sample(Sample& sample) {
  cv::flip(sample.pixels, sample.pixels, 1);
  const Placement& place = sample.placement;
  const double axis_twice = (2.0 * place.left + place.scaled.width) / place.canvas;
  for (CanvasBox& box : sample.targets) box = {axis_twice - box.x2, box.y1, axis_twice - box.x1, box.y2};
  for (std::string& text : sample.texts) text = mirror_text(text);
}

}  // namespace

Sample augmented_sample(Scene scene, int canvas, const AugmentationOptions& options, Random& random) {
  if (options.crop && random.chance(0.5) && !names_position(scene.texts[0])) crop_at_random(scene, random);

  const int long_side = options.scale ? canvas * random.integer(14, 20) / 20 : canvas;
  Placement placement = Placement::centred(size_of(scene.image), long_side, canvas);
  if (options.translate) {
    placement.left = random.integer(0, canvas - placement.scaled.width);
    placement.top = random.integer(0, canvas - placement.scaled.height);
  }

  Sample sample = place_scene(scene, placement);
  if (options.color && random.chance(0.8)) jitter_colour(sample.pixels, random);
  if (options.flip && random.chance(0.5)) mirror_sample(sample);
  return sample;
}

}  // namespace pathvg
