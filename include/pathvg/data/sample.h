#pragma once

#include <string>
#include <vector>

#include "pathvg/core/random.h"
#include "pathvg/data/image.h"
#include "pathvg/data/options.h"
#include "pathvg/data/placement.h"

namespace pathvg {

/// An image with what is asked about it, in the image's own pixels.
struct Scene {
  Image image;
  std::vector<std::string> texts;  ///< The expression, then its knowledge.
  std::vector<Box> targets;        ///< Every box that answers the expression, the row's own first.
  std::vector<Box> related = {};   ///< Other known boxes that may hold the same kind of thing.
};

/// A scene fitted to the canvas.
struct Sample {
  Image pixels;  ///< Of size placement.scaled.
  Placement placement;
  std::vector<std::string> texts;
  std::vector<CanvasBox> targets;
};

Sample place_scene(const Scene& scene, const Placement& placement);

/// As evaluation sees it: as large as fits, in the middle.
Sample plain_sample(const Scene& scene, int canvas);

/// The least share of an image's short side that a crop keeps.
inline constexpr double smallest_crop = 384.0 / 600;

/// The published augmentation, its sizes in proportion to the canvas, resampled once.
Sample augmented_sample(Scene scene, int canvas, const AugmentationOptions& options, Random& random);

}  // namespace pathvg
