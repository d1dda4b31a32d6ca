#pragma once

#include "ml/nn/transformer.h"

namespace pathvg::grounding {

/// Puts a learned token before a sequence, runs a transformer, and reads one box off that token.
class BoxRegressorImpl : public torch::nn::Module {
 public:
  /// `length` is the longest sequence, without the token.
  BoxRegressorImpl(const nn::EncoderOptions& options, int64_t length);

  /// Returns the token's final state [B, D], and its log attention to the inputs [B, L]. `slots` [L] says which learned
  /// position each input takes; without it, they take the positions in order.
  nn::TokenSummary summarize(const nn::Tokens& inputs, const Tensor& slots = {});
  /// summary: [B, D]. Returns the box's corners in canvas fractions, [B, 1, 4], in full precision.
  Tensor box(const Tensor& summary);

 private:
  Tensor token_;
  Tensor positions_;
  nn::Encoder encoder_;
  torch::nn::LayerNorm norm_;
  nn::Linear hidden1_;
  nn::Linear hidden2_;
  nn::Linear output_;
};
TORCH_MODULE(BoxRegressor);

}  // namespace pathvg::grounding
