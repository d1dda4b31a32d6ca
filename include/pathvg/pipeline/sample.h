#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pathvg/core/random.h"
#include "pathvg/image/image.h"
#include "pathvg/datasets/options.h"
#include "pathvg/pipeline/placement.h"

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

/// Decodes a scene whose whole image is about to be scaled to that long side, or with nothing, one that will be
/// cropped.
using SceneDecoder = std::function<Scene(std::optional<int> long_side)>;

/// The published augmentation, its sizes in proportion to the canvas, resampled once. The size is drawn before the
/// image is decoded, so that a large JPEG can be decoded at no more than that size needs.
Sample augmented_sample(const std::string& expression, const SceneDecoder& decode, int canvas,
                        const AugmentationOptions& options, Random& random);
Sample augmented_sample(const Scene& scene, int canvas, const AugmentationOptions& options, Random& random);

}  // namespace pathvg
