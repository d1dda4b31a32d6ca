#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/core/random.h"
#include "base/image/image.h"
#include "ml/pipeline/options.h"
#include "ml/pipeline/placement.h"

namespace pathvg::pipeline {

/// One more text that is asked of an image, with every box that answers it.
template <class AnyBox>
struct FurtherText {
  std::vector<std::string> texts;  ///< The expression, then its knowledge.
  std::vector<AnyBox> targets;
  bool is_complete = false;  ///< Whether the rest of the image is known to hold no such thing.
  std::vector<AnyBox> rejected = {};
};

/// An image with what is asked about it, in the image's own pixels.
struct Scene {
  image::Image image;
  std::vector<std::string> texts;  ///< The expression, then its knowledge.
  std::vector<Box> targets;        ///< Every box that answers the expression, the row's own first. May be empty.
  std::vector<Box> related = {};   ///< Other known boxes that may hold the same kind of thing.
  std::vector<FurtherText<Box>> further = {};
  std::vector<Box> unknown = {};   ///< Where the lack of a target says nothing, for any of the texts.
  std::vector<Box> rejected = {};  ///< Places among those where the first text is known to be absent.
};

/// A scene fitted to the canvas.
struct Sample {
  image::Image pixels;  ///< The image after scaling to placement.scaled, without padding.
  Placement placement;
  std::vector<std::string> texts;
  std::vector<CanvasBox> targets;
  std::vector<FurtherText<CanvasBox>> further = {};
  std::vector<CanvasBox> unknown = {};
  std::vector<CanvasBox> rejected = {};
};

/// Appends a sample for each of the sample's texts. They share its pixels, so that a model encodes the image once.
void append_each_text(Sample sample, std::vector<Sample>& samples);

Sample place_scene(const Scene& scene, const Placement& placement);

/// Makes a sample without augmentation, as evaluation uses it: the image is centred, and as large as fits.
Sample plain_sample(const Scene& scene, int canvas);

/// The smallest fraction of an image's short side that a crop keeps.
inline constexpr double smallest_crop = 384.0 / 600;

/// Decodes a scene. `long_side` is the size that the whole image is about to be scaled to; it is absent if the image
/// will be cropped first.
using SceneDecoder = std::function<Scene(std::optional<int> long_side)>;

/// Applies the published augmentation, with its sizes in proportion to the canvas, and resamples the image only once.
/// The random size is chosen before decoding, so that a large JPEG can be decoded at a reduced size.
Sample augmented_sample(const std::string& expression, const SceneDecoder& decode, int canvas,
                        const AugmentationOptions& options, Random& random);
Sample augmented_sample(const Scene& scene, int canvas, const AugmentationOptions& options, Random& random);

}  // namespace pathvg::pipeline
