#pragma once

#include <torch/nn/modules/embedding.h>

#include "pathvg/nn/transformer.h"

namespace pathvg {

struct BertOptions {
  int vocabulary = 30522;
  int positions = 512;
  int token_types = 2;
  int layers = 12;
  int width = 768;
  int heads = 12;
  int feedforward = 3072;
  double epsilon = 1e-12;
};

class BertImpl : public torch::nn::Module {
 public:
  BertImpl(const BertOptions& options, double dropout);

  /// ids: [B, L], where 0 is padding. Returns the last layer, [B, L, width].
  Tokens forward(const Tensor& ids);

 private:
  double dropout_;
  torch::nn::Embedding words_;
  torch::nn::Embedding positions_;
  torch::nn::Embedding token_types_;
  torch::nn::LayerNorm norm_;
  Encoder encoder_;
};
TORCH_MODULE(Bert);

}  // namespace pathvg
