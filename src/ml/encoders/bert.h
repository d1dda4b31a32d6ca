#pragma once

#include "ml/encoders/text_encoder.h"

namespace pathvg::encoders {

/// A table [rows, width] that holds a learned vector for each id.
class EmbeddingImpl : public torch::nn::Module {
 public:
  EmbeddingImpl(int64_t rows, int64_t width);
  [[nodiscard]] const Tensor& rows() const { return weight_; }

 private:
  Tensor weight_;
};
TORCH_MODULE(Embedding);

class Bert : public TextEncoder {
 public:
  Bert(const TextEncoderOptions& options, double dropout);

  nn::Tokens forward(const Tensor& ids) override;

 private:
  double dropout_;
  Embedding words_;
  Embedding positions_;
  Embedding token_types_;
  torch::nn::LayerNorm norm_;
  nn::Encoder encoder_;
};

TextEncoderKind bert_kind();

}  // namespace pathvg::encoders
