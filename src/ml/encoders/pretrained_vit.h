#pragma once

#include <string>

#include "base/image/colour_statistics.h"
#include "ml/encoders/vit.h"

namespace pathvg::encoders {

/// A vision transformer as its makers published it, in the layout of timm or of transformers' ViT, Dinov2 or CLIP.
struct PretrainedVit {
  /// `source` is a folder or a hub id, which may end in @ and a revision. Downloads what the cache lacks.
  static PretrainedVit open(const std::string& source);

  /// A model that holds the weights, in evaluation mode on the CPU.
  [[nodiscard]] Vit load() const;

  std::string source;
  std::string name;  ///< What TRIDENT calls the model, if it is one that we know; else the last part of `source`.
  VitOptions options = {};
  image::ColourStatistics colours = {};
  int imsize = 0;                          ///< The side of the images that it is meant to be given.
  Pooling pooling = Pooling::class_token;  ///< The one that its makers recommend.
  double centre_share = 1;                 ///< How much of a tile's side its makers show it, around the centre.
  TensorMap weights = {};                  ///< Under our names. Most are views of the files, and not yet read.
  std::vector<fs::path> files = {};        ///< All that were used.
};

}  // namespace pathvg::encoders
