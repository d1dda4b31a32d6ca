#pragma once

#include <torch/nn/modules/rnn.h>

#include "grounding/models/box_regressor.h"
#include "grounding/models/model.h"
#include "grounding/models/prototypes.h"

namespace pathvg::grounding {

/// Pools a text into one vector: a GRU scores the tokens, and the result is their mean under the softmax of the scores.
class PhrasePoolImpl : public torch::nn::Module {
 public:
  explicit PhrasePoolImpl(const ModelSpec& spec);
  /// Returns [B, D].
  Tensor forward(const nn::Tokens& text);

 private:
  torch::nn::GRU gru_;
  nn::Linear scorer_;
  nn::Linear projection_;
};
TORCH_MODULE(PhrasePool);

/// Scales each image token by how well it agrees with the words it attends to.
class ContextDisentanglerImpl : public torch::nn::Module {
 public:
  explicit ContextDisentanglerImpl(const ModelOptions& options);
  /// visual: [B, N, D], returns [B, N, D].
  Tensor forward(const Tensor& visual, const nn::Tokens& words);

 private:
  nn::Attention attention_;
  nn::Linear text_projection_;
  nn::Linear image_projection_;
  torch::nn::LayerNorm norm_;
  Tensor scale_;
  Tensor sigma_;
};
TORCH_MODULE(ContextDisentangler);

/// The released PathVG model: context disentangling and prototype inheriting.
class TransCP : public Model {
 public:
  /// What ground() computes on its way, for checking against the released model.
  struct Stages {
    Tensor disentangled;
    Tensor prototype_index;
    Tensor inherited;
    Tensor fused;
    nn::TokenSummary summary;
  };

  explicit TransCP(const ModelSpec& spec);

  TextFeatures encode_text(const pipeline::TextIds& text) override;
  Grounding ground(const ImageFeatures& image, const TextFeatures& text) override;
  [[nodiscard]] ModelPart part_of(const std::string& parameter) const override;
  void set_averaging(const Averaging& averaging) override { inheritor_->bank()->set_averaging(averaging); }

  Stages stages(const ImageFeatures& image, const TextFeatures& text);

 private:
  nn::Linear word_projection_;
  PhrasePool phrase_;
  ContextDisentangler disentangler_;
  PrototypeInheritor inheritor_;
  BoxRegressor regressor_;
};

}  // namespace pathvg::grounding
