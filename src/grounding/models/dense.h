#pragma once

#include "grounding/models/model.h"
#include "ml/nn/conv_norm.h"

namespace pathvg::grounding {

/// Doubles the resolution of the fused features: it adds them to the backbone's next finer map, and lets the text scale
/// and shift each channel of the sum.
class RefinerImpl : public torch::nn::Module {
 public:
  RefinerImpl(int64_t map_channels, const ModelOptions& options);
  /// Projects a backbone map from [B, map_channels, H, W] to [B, C, H, W]. This step does not depend on the text.
  Tensor narrow_map(const Tensor& map) { return lateral_(map); }
  /// coarse: [B, C, H / 2, W / 2], map: from narrow_map, phrase: [B, D]. Returns [B, C, H, W].
  Tensor forward(const Tensor& coarse, const Tensor& map, const Tensor& phrase);

 private:
  nn::ConvNorm lateral_;
  nn::Linear modulation_;
  nn::Linear coordinates_;
  nn::ConvNorm blend_;
};
TORCH_MODULE(Refiner);

/// Judges from the whole image whether a text is in it. Some texts, such as a gland's grade, depend on the tissue
/// around a target more than on the target's own outline.
class PresenceImpl : public torch::nn::Module {
 public:
  PresenceImpl(int64_t summary_width, int64_t phrase_width);
  /// summary: [B, S], phrase: [B, D]. Returns logits, [B].
  Tensor forward(const Tensor& summary, const Tensor& phrase);

 private:
  nn::Linear of_image_;
  nn::Linear of_text_;
};
TORCH_MODULE(Presence);

/// Each grid position of the fine map proposes a box, and has its own confidence: an estimate of that box's IoU with a
/// target, which is 0 where there is none. So an image may have any number of answers, and confidences are comparable
/// between images.
class Dense : public Model {
 public:
  explicit Dense(const ModelSpec& spec);

  ImageFeatures encode_image(const Tensor& images) override;
  [[nodiscard]] std::vector<std::string> image_feature_names() const override;
  TextFeatures encode_text(const pipeline::TextIds& text) override;
  Grounding ground(const ImageFeatures& image, const TextFeatures& text) override;
  [[nodiscard]] Losses loss(const Grounding& grounding, const pipeline::Targets& targets) const override;
  [[nodiscard]] std::vector<std::vector<Candidate>> rank(const Grounding& grounding, int count) const override;
  [[nodiscard]] Tensor heat(const Grounding& grounding) const override;
  void reset_scoring() override;
  [[nodiscard]] ModelPart part_of(const std::string& parameter) const override;

 private:
  /// [B]: what a row's confidences are multiplied with, from 1 - presence_weight to 1.
  [[nodiscard]] Tensor presence_factors(const Grounding& grounding) const;
  Tensor place_prior(const nn::Tokens& words, int64_t side);
  Grounding propose(const Tensor& map, const nn::Tokens& words);

  nn::Linear word_projection_;
  nn::Encoder fusion_;
  nn::Linear narrowing_;
  Refiner to_middle_;
  Refiner to_fine_;
  nn::ConvNorm tower_;
  nn::Linear proposal_;
  nn::Linear prior_;
  Presence presence_ = nullptr;
};

}  // namespace pathvg::grounding
