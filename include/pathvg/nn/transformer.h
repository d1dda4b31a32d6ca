#pragma once

#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include <vector>

#include "pathvg/io/tensor_map.h"

namespace pathvg {

/// A sequence and what goes with it. Either of the last two may be undefined.
struct Tokens {
  Tensor values;         ///< [B, L, D]
  Tensor real = {};      ///< [B, L]; false at padding, which nothing attends to.
  Tensor position = {};  ///< [1, L, D]; added to queries and keys in every layer, never to values.
};

class AttentionImpl : public torch::nn::Module {
 public:
  AttentionImpl(int width, int heads, double dropout);

  /// Self-attention. Returns [B, L, D].
  Tensor forward(const Tokens& tokens);
  /// queries: [B, N, D], returns [B, N, D].
  Tensor cross(const Tensor& queries, const Tokens& context);

 private:
  Tensor project(const Tensor& input, int64_t first_part, int64_t parts);
  Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& real);

  int heads_;
  double dropout_;
  torch::nn::Linear input_;  // Query, key and value, stacked.
  torch::nn::Linear output_;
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

 private:
  Tensor feed_forward(const Tensor& x);
  [[nodiscard]] Tensor drop(const Tensor& x) const;

  EncoderOptions options_;
  Attention attention_;
  torch::nn::LayerNorm norm1_;
  torch::nn::Linear linear1_;
  torch::nn::Linear linear2_;
  torch::nn::LayerNorm norm2_;
};
TORCH_MODULE(EncoderLayer);

/// Layers named 0, 1, ..., and no final norm.
class EncoderImpl : public torch::nn::Module {
 public:
  explicit EncoderImpl(const EncoderOptions& options);
  /// Returns [B, L, D].
  Tensor forward(Tokens tokens);

 private:
  std::vector<EncoderLayer> layers_;
};
TORCH_MODULE(Encoder);

/// DETR's sines and cosines for a grid, row by row: [1, rows * columns, width].
Tensor sine_positions(int64_t rows, int64_t columns, int64_t width, const at::TensorOptions& options);

/// Starts each matrix of a module Xavier-uniform.
void initialize_matrices(const torch::nn::Module& module);

}  // namespace pathvg
