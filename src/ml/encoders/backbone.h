#pragma once

#include <torch/nn/module.h>

#include <functional>
#include <memory>
#include <string>

#include "base/core/registry.h"
#include "base/image/colour_statistics.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::encoders {

struct FeatureMaps {
  std::vector<Tensor> levels;  ///< [B, C, H, W], the finest first. Each is twice as wide and high as the next.
  Tensor summary = {};         ///< [B, S]: each whole image as one vector, from a backbone that has one.
};

/// What a model needs to know of a feature map to build its own layers on it.
struct Level {
  int stride = 0;  ///< The image's pixels along one of its positions.
  int64_t channels = 0;
};

/// How a backbone's foundation encoder takes part in training.
struct EncoderTraining {
  int last_blocks = 0;      ///< These learn, and the rest of the encoder is frozen.
  double perturbation = 0;  ///< How strongly its features are augmented, from 0 to below 1.
};

/// The part of a model that turns images into feature maps.
class Backbone : public torch::nn::Module {
 public:
  /// images: [B, 3, H, W], normalised, channels last.
  virtual FeatureMaps forward(const Tensor& images) = 0;
  /// Those of the maps that forward gives.
  [[nodiscard]] virtual std::vector<Level> levels() const = 0;
  [[nodiscard]] virtual int64_t summary_width() const { return 0; }

  // The rest is for a backbone that is built on a foundation encoder.

  virtual void set_training(const EncoderTraining& /*training*/) {}
  /// The memory that cache_features needs for an image, or 0 if the backbone cannot cache.
  [[nodiscard]] virtual int64_t cached_bytes_per_image(int /*imsize*/) const { return 0; }
  /// From now on, the encoder reads each image only once. It must be wholly frozen.
  virtual void cache_features(double /*cap_bytes*/) {}
};

struct BackboneOptions {
  int width = 64;          ///< The channels of a ResNet's first layer, or of the pyramid over a transformer.
  bool pretrained = true;  ///< Whether pretrained weights will be loaded into it.
  /// How many maps the model reads, counted from the coarsest. No weights may serve only the others. A ResNet has up to
  /// five, down to stride 2, and a transformer up to three.
  int levels = 3;
};

/// A registry entry: one of the values that --backbone takes.
struct BackboneKind {
  std::string name;
  std::function<std::shared_ptr<Backbone>(const BackboneOptions&)> make;
  /// How many image pixels one grid position of the coarse map spans. The canvas side must be a multiple of it.
  int stride = 32;
  image::ColourStatistics colours = {};
  /// Gives a pretrained file's tensors our names: the backbone's start with "backbone.". A DETR file also has
  /// "projection." and "encoder." for the transformer after it.
  std::function<TensorMap(const TensorMap&)> rename_weights = [](const TensorMap& ours) { return ours; };
};

Registry<BackboneKind>& backbones();

}  // namespace pathvg::encoders
