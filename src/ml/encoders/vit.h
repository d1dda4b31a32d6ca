#pragma once

#include <span>

#include "ml/encoders/pre_norm_block.h"

namespace pathvg::encoders {

/// How a vision transformer's tokens become one vector for an image.
enum class Pooling : uint8_t {
  class_token,
  class_and_mean,  ///< The class token, followed by the mean of the patch tokens.
};

int64_t embedding_width(const VitOptions& options, Pooling pooling);

/// A vision transformer, with the options that DINOv2, CLIP and the pathology foundation models need. Its tokens are
/// the class token, the registers, and then the patches row by row.
///
/// Images are [B, 3, H, W] and normalised, and their sides are multiples of the patch's.
class VitImpl : public nn::PackedModule {
 public:
  explicit VitImpl(const VitOptions& options);

  [[nodiscard]] const VitOptions& options() const { return options_; }

  /// All tokens after the last norm: [B, 1 + registers + patches, D].
  Tensor forward(const Tensor& images);
  /// One vector for each image: [B, embedding_width]. CLIP's class token is projected into the space that it
  /// shares with texts, unless it is joined with the mean.
  Tensor embed(const Tensor& images, Pooling pooling);
  /// The patch tokens after each of the `depths` (numbers of blocks, rising), put through the last norm, and side by
  /// side: [B, H / patch, W / patch, depths * D].
  Tensor patch_features(const Tensor& images, std::span<const int> depths);

  /// Lets only the last `count` blocks learn. The blocks before them then build no graph.
  void train_last_blocks(int count);

 private:
  /// The input of the first block.
  Tensor tokenize(const Tensor& images);
  /// [1, rows * columns, D]
  [[nodiscard]] Tensor resampled_positions(int64_t rows, int64_t columns) const;
  [[nodiscard]] Tensor patches_of(const Tensor& tokens) const { return tokens.slice(1, prefix_.size(1)); }

  VitOptions options_;
  nn::Linear patch_;  // Reads a patch's pixels row by row, with the colours innermost.
  Tensor prefix_;     // [1, 1 + registers, D]: the class token and the registers, with their positions added.
  Tensor positions_;  // [1, grid * grid, D]
  torch::nn::LayerNorm input_norm_ = nullptr;
  std::vector<PreNormBlock> blocks_;
  torch::nn::LayerNorm norm_;
  nn::Linear projection_ = nullptr;
};
TORCH_MODULE(Vit);

}  // namespace pathvg::encoders
