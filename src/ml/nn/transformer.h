#pragma once

#include <torch/nn/modules/normalization.h>

#include <vector>

#include "ml/nn/initialization.h"
#include "ml/nn/linear.h"

namespace pathvg::nn {

/// A batch of B sequences, each of L tokens of width D. `mask` and `position` may be undefined.
struct Tokens {
  Tensor values;         ///< [B, L, D]
  Tensor mask = {};      ///< [B, L]; false at padding, which nothing attends to.
  Tensor position = {};  ///< [1, L, D]; added to queries and keys in every layer, never to values.
};

/// The output of a sequence's first token, and how it attended to the sequence.
struct TokenSummary {
  Tensor values;     ///< [B, D]
  Tensor attention;  ///< [B, L]: log probabilities over the tokens, from the mean of the heads' scores.
};

class AttentionImpl : public torch::nn::Module {
 public:
  AttentionImpl(int width, int heads, double dropout);

  /// Self-attention. Returns [B, L, D].
  Tensor forward(const Tokens& tokens);
  /// Cross-attention from `queries` [B, N, D] to `context`. Returns [B, N, D].
  Tensor cross(const Tensor& queries, const Tokens& context);
  /// Self-attention for the first token alone.
  TokenSummary first(const Tokens& tokens);

 private:
  /// Applies `parts` consecutive projections, where part 0 is the query, 1 the key and 2 the value. input: [B, L, D],
  /// returns [B, L, parts * D].
  Tensor project(const Tensor& input, int64_t first_part, int64_t parts);
  /// queries: [B, N, D], keys and values: [B, L, D], mask: [B, L] or undefined. Returns [B, N, D].
  Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& mask);

  int heads_;
  double dropout_;
  Linear input_;  // The query, key and value projections, stacked in one layer.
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
  TokenSummary first(const Tokens& tokens);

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

/// A stack of transformer layers, without a final norm. Checkpoints name the layers 0, 1, and so on.
class EncoderImpl : public torch::nn::Module {
 public:
  explicit EncoderImpl(const EncoderOptions& options);
  /// Returns [B, L, D].
  Tensor forward(Tokens tokens);
  /// Computes only the first token's output, which saves most of the last layer's work.
  TokenSummary first(Tokens tokens);

 private:
  std::vector<EncoderLayer> layers_;
};
TORCH_MODULE(Encoder);

/// DETR's sine position encoding of a grid, row by row: [1, rows * columns, width].
Tensor sine_positions(int64_t rows, int64_t columns, int64_t width, const at::TensorOptions& options);

}  // namespace pathvg::nn
