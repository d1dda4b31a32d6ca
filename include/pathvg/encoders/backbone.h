#pragma once

#include <torch/nn/module.h>

#include <functional>
#include <memory>
#include <string>

#include "pathvg/core/registry.h"
#include "pathvg/image/colour_statistics.h"
#include "pathvg/tensors/tensor_map.h"

namespace pathvg::encoders {

/// Three feature maps [B, C, H, W] of the same images. Each is twice as wide and high as the next: a ResNet's have the
/// strides 8, 16 and 32.
struct FeatureMaps {
  Tensor fine;
  Tensor middle;
  Tensor coarse;
};

struct MapChannels {
  int64_t fine = 0;
  int64_t middle = 0;
  int64_t coarse = 0;
};

/// The part of a model that turns images into feature maps.
class Backbone : public torch::nn::Module {
 public:
  /// images: [B, 3, H, W], normalised, channels last.
  virtual FeatureMaps forward(const Tensor& images) = 0;
  [[nodiscard]] virtual MapChannels channels() const = 0;
};

struct BackboneOptions {
  int width = 64;          ///< The channels of the first layer, for a kind whose width can be chosen.
  bool pretrained = true;  ///< Whether pretrained weights will be loaded into it.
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
