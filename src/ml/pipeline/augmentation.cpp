#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/geometry/affine.h"
#include "base/text/position_words.h"
#include "ml/pipeline/colour_jitter.h"
#include "ml/pipeline/sample.h"

namespace pathvg::pipeline {
namespace {

constexpr int crop_tries = 20;

Box corners_of(const cv::Rect& window) {
  return {1.0 * window.x, 1.0 * window.y, 1.0 * window.br().x, 1.0 * window.br().y};
}

bool keeps_half(const cv::Rect& window, const Box& box) {
  return intersection(corners_of(window), box).area() >= 0.5 * box.area();
}

/// Every list of boxes that has to move with the pixels of a scene or a sample.
template <class SceneOrSample>
auto labels_in(SceneOrSample& asked) {
  std::vector lists{&asked.targets, &asked.unknown, &asked.rejected};
  for (auto& further : asked.further) lists.insert(lists.end(), {&further.targets, &further.rejected});
  return lists;
}

template <class SceneOrSample>
void warp_labels(SceneOrSample& asked, const Affine& map) {
  for (auto* boxes : labels_in(asked)) {
    for (auto& box : *boxes) box = warp(box, map);
  }
}

/// Crops the scene to the window, and drops the targets of which less than half remains.
void cut_scene(Scene& scene, const cv::Rect& window) {
  scene.image = scene.image(window);
  const auto is_lost = [&](const Box& box) { return !keeps_half(window, box); };
  std::erase_if(scene.targets, is_lost);
  for (FurtherText<Box>& further : scene.further) std::erase_if(further.targets, is_lost);
  warp_labels(scene, Affine::shift(-window.x, -window.y));
  for (std::vector<Box>* boxes : labels_in(scene)) {
    for (Box& box : *boxes) box = clip(box, image::size_of(scene.image));
  }
  // A further text whose boxes are gone may still have an unlabelled look-alike in view.
  std::erase_if(scene.further, [](const auto& further) { return further.targets.empty() && !further.is_complete; });
}

/// For a change of framing, which would make position words false.
void drop_texts_with_positions(Scene& scene) {
  std::erase_if(scene.further, [](const auto& further) { return text::names_position(further.texts[0]); });
}

cv::Vec3b glass_colour(Random& random) { return cv::Vec3b::all(random.integer(225, 255)); }

/// Reframes the scene through a square window that is up to a quarter narrower or wider than the image, and off its
/// centre. Glass fills the part beyond the image. So a model meets targets at other sizes, cut targets and the tissue's
/// edge, as it does in a slide's tiles.
void jitter_frame(Scene& scene, Random& random) {
  constexpr double most_zoom = 1.25;
  constexpr double most_shift = 0.3;
  const cv::Rect whole({0, 0}, scene.image.size());
  const int side =
      std::max(2, cvRound(std::max(whole.width, whole.height) * std::pow(most_zoom, random.uniform(-1, 1))));
  const auto start = [&](int length) {
    return cvRound((length - side) / 2.0 + length * random.uniform(-most_shift, most_shift));
  };
  const cv::Rect window{start(whole.width), start(whole.height), side, side};
  const cv::Rect seen = window & whole;
  if (seen.empty()) return;
  drop_texts_with_positions(scene);
  cut_scene(scene, seen);
  image::Image framed(window.size(), glass_colour(random));
  scene.image.copyTo(framed(seen - window.tl()));
  scene.image = framed;
  warp_labels(scene, Affine::shift(seen.x - window.x, seen.y - window.y));
}

/// Crops to random sides of 384 to 600 pixels, measured as if the image's short side were 400, 500 or 600. The crop
/// must keep half of the row's own box; if no attempt does, the scene stays whole.
void crop_at_random(Scene& scene, Random& random) {
  const Size size = image::size_of(scene.image);
  const double pixel = std::min(size.width, size.height) / random.pick(std::array{400.0, 500.0, 600.0});
  const auto side = [&](int whole) {
    return std::clamp(static_cast<int>(random.uniform(384 * pixel, std::min(600 * pixel, 1.0 * whole))), 1, whole);
  };
  for (int attempt = 0; attempt < crop_tries; ++attempt) {
    cv::Rect window;
    window.width = side(size.width);
    window.height = side(size.height);
    window.x = random.integer(0, size.width - window.width);
    window.y = random.integer(0, size.height - window.height);
    if (scene.targets.empty() || keeps_half(window, scene.targets[0])) {
      drop_texts_with_positions(scene);
      cut_scene(scene, window);
      return;
    }
  }
}

/// Flips or transposes the canvas with its boxes, and rewrites the expression's direction words to match. Knowledge
/// sentences describe appearance and not position, so they follow only the left-right flip.
void turn_sample(Sample& sample, Symmetry symmetry) {
  symmetry = text::allowed_symmetry(sample.texts[0], symmetry);
  for (const FurtherText<CanvasBox>& further : sample.further)
    symmetry = text::allowed_symmetry(further.texts[0], symmetry);
  Placement& place = sample.placement;
  if (symmetry.transpose) {
    sample.pixels = image::Image(sample.pixels.t());
    place = {.image = {place.image.height, place.image.width},
             .scaled = image::size_of(sample.pixels),
             .left = place.top,
             .top = place.left,
             .canvas = place.canvas};
  }
  if (symmetry.flip_x) {
    cv::flip(sample.pixels, sample.pixels, 1);
    place.left = place.canvas - place.left - place.scaled.width;
  }
  if (symmetry.flip_y) {
    cv::flip(sample.pixels, sample.pixels, 0);
    place.top = place.canvas - place.top - place.scaled.height;
  }
  warp_labels(sample, Affine::turn(symmetry));
  const auto turn_texts = [&](std::vector<std::string>& texts) {
    for (size_t i = 0; i < texts.size(); ++i)
      texts[i] = text::turn_text(texts[i], i == 0 ? symmetry : Symmetry{.flip_x = symmetry.flip_x});
  };
  turn_texts(sample.texts);
  for (FurtherText<CanvasBox>& further : sample.further) turn_texts(further.texts);
}

/// Finds a random window that holds the row's own box or, if `is_negative`, touches no box that could answer the text.
/// Both kinds come from the same distribution of sizes and places, so that only their contents tell them apart.
std::optional<cv::Rect> find_window(const Scene& scene, bool is_negative, double least_fraction, Random& random) {
  const Size size = image::size_of(scene.image);
  for (int attempt = 0; attempt < crop_tries; ++attempt) {
    cv::Rect window;
    window.width = static_cast<int>(std::ceil(size.width * random.uniform(least_fraction, 1)));
    window.height = static_cast<int>(std::ceil(size.height * random.uniform(least_fraction, 1)));
    window.x = random.integer(0, size.width - window.width);
    window.y = random.integer(0, size.height - window.height);
    const auto shows = [&](const Box& box) { return intersection(corners_of(window), box).area() > 0; };
    const bool fits = is_negative || scene.targets.empty()
                          ? std::ranges::none_of(scene.targets, shows) && std::ranges::none_of(scene.related, shows)
                          : intersection(corners_of(window), scene.targets[0]) == scene.targets[0];
    if (fits) return window;
  }
  return std::nullopt;
}

/// Blanks everything outside a random window, which keeps its scale and its place on the canvas.
void show_window(Scene& scene, Placement& placement, Random& random) {
  const Size size = image::size_of(scene.image);
  const std::optional<cv::Rect> window = find_window(scene, random.chance(0.5), 0.4, random);
  if (!window) return;
  const auto across = [&](int x) { return static_cast<int>(int64_t{x} * placement.scaled.width / size.width); };
  const auto down = [&](int y) { return static_cast<int>(int64_t{y} * placement.scaled.height / size.height); };
  const Size scaled{std::max(1, across(window->width)), std::max(1, down(window->height))};
  placement = {.image = {window->width, window->height},
               .scaled = scaled,
               .left = placement.left + across(window->x),
               .top = placement.top + down(window->y),
               .canvas = placement.canvas};
  cut_scene(scene, *window);
}

/// Makes a background of the scene's size by mirroring a part that holds no target. Its stain is made a little stronger
/// or weaker, and sometimes a corner is bare glass.
image::Image tissue_backdrop(const Scene& scene, const cv::Vec3b& glass, Random& random) {
  image::Image whole(scene.image.size(), glass);
  const std::optional<cv::Rect> empty = find_window(scene, true, 0.3, random);
  if (!empty) return whole;
  const cv::Point rest = cv::Point(whole.size()) - empty->br();
  cv::copyMakeBorder(scene.image(*empty), whole, empty->y, rest.y, empty->x, rest.x,
                     cv::BORDER_REFLECT | cv::BORDER_ISOLATED);
  const double strength = random.uniform(0.7, 1.4);
  whole.convertTo(whole, -1, strength, 255 * (1 - strength));
  if (random.chance(0.4)) {
    const cv::Point corner{whole.cols * random.integer(0, 1), whole.rows * random.integer(0, 1)};
    const cv::Point inner{random.integer(0, whole.cols), random.integer(0, whole.rows)};
    whole(cv::Rect(corner, inner)) = glass;
  }
  return whole;
}

/// Keeps a random window, and surrounds it with glass or other tissue, as in a slide's tiles. With blank margins alone,
/// a model would learn that a full canvas always holds its target.
void surround_window(Scene& scene, Random& random) {
  // Nothing says that such an image has a part without targets, from which to make the surroundings.
  if (!scene.unknown.empty()) return;
  const bool on_glass = random.chance(0.25);
  const std::optional<cv::Rect> window = find_window(scene, random.chance(0.6), on_glass ? 0.1 : 0.3, random);
  if (!window) return;
  // The backdrop is free only of the first text's targets.
  scene.further.clear();
  const cv::Vec3b glass = glass_colour(random);
  const image::Image whole = on_glass ? image::Image(scene.image.size(), glass) : tissue_backdrop(scene, glass, random);
  cut_scene(scene, *window);
  scene.image.copyTo(whole(*window));
  scene.image = whole;
  warp_labels(scene, Affine::shift(window->x, window->y));
}

}  // namespace

Sample augmented_sample(const Scene& scene, int canvas, const AugmentationOptions& options, Random& random) {
  return augmented_sample(
      scene.texts[0], [&](std::optional<int> /*long_side*/) { return scene; }, canvas, options, random);
}

Sample augmented_sample(const std::string& expression, const SceneDecoder& decode, int canvas,
                        const AugmentationOptions& options, Random& random) {
  // The order of the random draws is part of the result: changing it changes the samples of every seed.
  const bool through_window = random.chance(options.window);
  const bool may_reframe = !through_window && !text::names_position(expression);
  const bool jitters = options.jitter > 0 && random.chance(options.jitter) && may_reframe;
  const bool crops = options.crop && !through_window && random.chance(0.5) && may_reframe;
  Scene scene;
  if (crops || jitters) {
    scene = decode(std::nullopt);
    jitters ? jitter_frame(scene, random) : crop_at_random(scene, random);
  }
  const int long_side = options.scale ? canvas * random.integer(14, 20) / 20 : canvas;
  if (!crops && !jitters) scene = decode(long_side);
  Placement placement = Placement::centred(image::size_of(scene.image), long_side, canvas);
  if (options.translate) {
    placement.left = random.integer(0, canvas - placement.scaled.width);
    placement.top = random.integer(0, canvas - placement.scaled.height);
  }
  if (through_window) options.surround ? surround_window(scene, random) : show_window(scene, placement, random);
  Sample sample = place_scene(scene, placement);
  if (options.stain > 0) jitter_stain(sample.pixels, options.stain, random);
  if (options.color && random.chance(0.8)) jitter_colour(sample.pixels, random);
  turn_sample(sample, {options.turn && random.chance(0.5), (options.flip || options.turn) && random.chance(0.5),
                       options.turn && random.chance(0.5)});
  return sample;
}

}  // namespace pathvg::pipeline
