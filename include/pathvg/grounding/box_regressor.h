#pragma once

#include "pathvg/nn/transformer.h"

namespace pathvg {

/// Puts a learned token before a sequence, runs a transformer, and reads one box off that token.
class BoxRegressorImpl : public torch::nn::Module {
 public:
  /// `length` is the longest sequence, without the token.
  BoxRegressorImpl(const EncoderOptions& options, int64_t length);

  /// The token's last state, and its attention to the inputs. `slots` [L] says which learned position each input takes;
  /// without it, they run in order.
  Reading summarize(const Tokens& inputs, const Tensor& slots = {});
  /// Corners, [B, 1, 4], in full precision.
  Tensor box(const Tensor& summary);

 private:
  Tensor token_;
  Tensor positions_;
  Encoder encoder_;
  torch::nn::LayerNorm norm_;
  Linear hidden1_;
  Linear hidden2_;
  Linear output_;
};
TORCH_MODULE(BoxRegressor);

}  // namespace pathvg
