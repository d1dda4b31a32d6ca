#pragma once

#include "pathvg/grounding/model.h"

namespace pathvg {

/// Carries fused features one stride down: joins them to the backbone's finer map, under the text's control.
class RefinerImpl : public torch::nn::Module {
 public:
  RefinerImpl(int64_t map_channels, const ModelOptions& options);
  /// The part that needs no text: [B, map_channels, H, W] to [B, C, H, W].
  Tensor narrow_map(const Tensor& map) { return lateral_(map); }
  /// coarse: [B, C, H / 2, W / 2], map: from narrow_map, phrase: [B, D]. Returns [B, C, H, W].
  Tensor forward(const Tensor& coarse, const Tensor& map, const Tensor& phrase);

 private:
  ConvNorm lateral_;
  Linear modulation_;
  Linear coordinates_;
  ConvNorm blend_;
};
TORCH_MODULE(Refiner);

/// Every stride-8 cell proposes a box, and competes with the others and with "nothing here", whose
/// logit is 0. So a box's share against that rival is a confidence that is comparable between images.
class Dense : public Model {
 public:
  explicit Dense(const ModelSpec& spec);

  ImageFeatures encode_image(const Tensor& images) override;
  TextFeatures encode_text(const TextIds& text) override;
  Grounding ground(const ImageFeatures& image, const TextFeatures& text) override;
  [[nodiscard]] Losses loss(const Grounding& grounding, const Targets& targets) const override;
  [[nodiscard]] std::vector<std::vector<Candidate>> rank(const Grounding& grounding, int count) const override;

 private:
  Tensor place_prior(const Tokens& words, int64_t side);
  Grounding propose(const Tensor& cells, const Tokens& words);

  Linear word_projection_;
  Encoder fusion_;
  Linear narrowing_;
  Refiner to_stride16_;
  Refiner to_stride8_;
  ConvNorm tower_;
  Linear proposal_;
  Linear prior_;
};

}  // namespace pathvg
