#pragma once

#include "pathvg/grounding/spec.h"
#include "pathvg/encoders/resnet.h"

namespace pathvg {

struct ImageFeatures {
  Pyramid maps;   ///< From a model's encode_image, only those that it reads.
  Tokens tokens;  ///< [B, N, D]: the stride-32 grid, row by row, with its sine positions.

  /// The features of each row's image. `image_of_row` is [B], or undefined if each row has its own.
  [[nodiscard]] ImageFeatures for_rows(const Tensor& image_of_row) const;
};

/// DETR's front half: a ResNet, a projection, and a transformer over the coarsest map.
class VisualEncoderImpl : public torch::nn::Module {
 public:
  explicit VisualEncoderImpl(const ModelSpec& spec);

  /// images: [B, 3, H, W]
  ImageFeatures forward(const Tensor& images);

  [[nodiscard]] int64_t channels(int stride) const { return backbone_->channels(stride); }

 private:
  ResNet backbone_;
  Linear projection_;
  Encoder encoder_;
};
TORCH_MODULE(VisualEncoder);

}  // namespace pathvg
