#pragma once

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

/// A row of weights for each id.
class TableImpl : public torch::nn::Module {
 public:
  TableImpl(int64_t rows, int64_t width);
  [[nodiscard]] const Tensor& rows() const { return weight_; }

 private:
  Tensor weight_;
};
TORCH_MODULE(Table);

class BertImpl : public torch::nn::Module {
 public:
  BertImpl(const BertOptions& options, double dropout);

  /// ids: [B, L], where 0 is padding. Returns the last layer, [B, L, width].
  Tokens forward(const Tensor& ids);

 private:
  double dropout_;
  Table words_;
  Table positions_;
  Table token_types_;
  torch::nn::LayerNorm norm_;
  Encoder encoder_;
};
TORCH_MODULE(Bert);

}  // namespace pathvg
