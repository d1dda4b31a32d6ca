#pragma once

#include "grounding/models/spec.h"
#include "ml/encoders/backbone.h"

namespace pathvg::grounding {

struct ImageFeatures {
  encoders::FeatureMaps maps;  ///< A model's encode_image keeps only the maps that the model reads.
  nn::Tokens tokens;           ///< [B, N, D]: the coarse map's grid, row by row, with its sine positions.

  /// The features of each row's image. `image_of_row` is [B], or undefined if each row has its own.
  [[nodiscard]] ImageFeatures for_rows(const Tensor& image_of_row) const;

  /// Converts to named tensors whose first axis is the batch, which is how the features of tiles are stored.
  [[nodiscard]] TensorMap to_tensors() const;
  static ImageFeatures from_tensors(const TensorMap& tensors);
};

/// DETR's front half: a backbone, a projection, and a transformer over the coarsest map.
class VisualEncoderImpl : public torch::nn::Module {
 public:
  explicit VisualEncoderImpl(const ModelSpec& spec);

  /// images: [B, 3, H, W]
  ImageFeatures forward(const Tensor& images);

  [[nodiscard]] encoders::Backbone& backbone() const { return *backbone_; }

 private:
  std::shared_ptr<encoders::Backbone> backbone_;
  nn::Linear projection_;
  nn::Encoder encoder_;
};
TORCH_MODULE(VisualEncoder);

}  // namespace pathvg::grounding
