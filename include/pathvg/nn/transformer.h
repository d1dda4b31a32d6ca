#pragma once

#include <torch/nn/modules/normalization.h>

#include <vector>

#include "pathvg/nn/initialization.h"
#include "pathvg/nn/linear.h"

namespace pathvg {

/// A sequence and what goes with it. Either of the last two may be undefined.
struct Tokens {
  Tensor values;         ///< [B, L, D]
  Tensor real = {};      ///< [B, L]; false at padding, which nothing attends to.
  Tensor position = {};  ///< [1, L, D]; added to queries and keys in every layer, never to values.
};

/// What one token makes of a sequence.
struct Reading {
  Tensor values;     ///< [B, D]
  Tensor attention;  ///< [B, L]: the log of each token's share, from the mean of the heads' scores.
};

class AttentionImpl : public torch::nn::Module {
 public:
  AttentionImpl(int width, int heads, double dropout);

  /// Self-attention. Returns [B, L, D].
  Tensor forward(const Tokens& tokens);
  /// queries: [B, N, D], returns [B, N, D].
  Tensor cross(const Tensor& queries, const Tokens& context);
  /// Self-attention for the first token alone.
  Reading first(const Tokens& tokens);

 private:
  Tensor project(const Tensor& input, int64_t first_part, int64_t parts);
  Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& real);

  int heads_;
  double dropout_;
  Linear input_;  // Query, key and value, stacked.
  Linear output_;
};
TORCH_MODULE(Attention);

struct EncoderOptions {
  /// DETR's is post-norm with ReLU; BERT's is post-norm with GELU; ViT's is pre-norm with GELU.
  enum class Style : uint8_t { detr, bert, vit };

  int layers = 6;
  int width = 256;
  int heads = 8;
  int feedforward = 2048;
  double dropout = 0.1;
  double epsilon = 1e-5;
  Style style = Style::detr;
};

class EncoderLayerImpl : public torch::nn::Module {
 public:
  explicit EncoderLayerImpl(const EncoderOptions& options);
  Tensor forward(const Tokens& tokens);
  Reading first(const Tokens& tokens);

 private:
  [[nodiscard]] Tokens attention_input(const Tokens& tokens);
  Tensor after_attention(const Tensor& values, const Tensor& attended);
  Tensor feed_forward(const Tensor& x);
  [[nodiscard]] Tensor drop(const Tensor& x) const;

  EncoderOptions options_;
  Attention attention_;
  torch::nn::LayerNorm norm1_;
  Linear linear1_;
  Linear linear2_;
  torch::nn::LayerNorm norm2_;
};
TORCH_MODULE(EncoderLayer);

/// Layers named 0, 1, ..., and no final norm.
class EncoderImpl : public torch::nn::Module {
 public:
  explicit EncoderImpl(const EncoderOptions& options);
  /// Returns [B, L, D].
  Tensor forward(Tokens tokens);
  /// Only the first token's result, which spares most of the last layer.
  Reading first(Tokens tokens);

 private:
  std::vector<EncoderLayer> layers_;
};
TORCH_MODULE(Encoder);

/// DETR's sines and cosines for a grid, row by row: [1, rows * columns, width].
Tensor sine_positions(int64_t rows, int64_t columns, int64_t width, const at::TensorOptions& options);

}  // namespace pathvg
