#pragma once

#include <torch/nn/modules/normalization.h>

#include "ml/encoders/vit_options.h"
#include "ml/nn/linear.h"

namespace pathvg::encoders {

torch::nn::LayerNorm block_norm(const BlockOptions& options);

/// The transformer block of vision transformers, and of CLIP's text tower. It has no dropout.
class PreNormBlockImpl : public torch::nn::Module {
 public:
  /// In a causal block, a token attends only to itself and to those before it.
  explicit PreNormBlockImpl(const BlockOptions& options, bool causal = false);

  /// tokens: [B, L, D], returns [B, L, D].
  Tensor forward(const Tensor& tokens);
  /// Computes only the first token's output, [B, 1, D]. That takes a sixth of the work.
  Tensor first(const Tensor& tokens);

 private:
  /// queries: [B, N, D], keys and values: [B, L, D]. Returns [B, N, D].
  [[nodiscard]] Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values) const;
  /// The rest of the block, for tokens [B, N, D] and what they attended to.
  Tensor after_attention(const Tensor& tokens, const Tensor& attended);
  Tensor hidden_layer(const Tensor& x);

  BlockOptions options_;
  bool causal_;
  torch::nn::LayerNorm norm1_;
  nn::Linear qkv_;
  nn::Linear output_;
  torch::nn::LayerNorm norm2_;
  nn::Linear linear1_;
  nn::Linear linear2_;
  Tensor scale1_;  // Undefined without layer scale.
  Tensor scale2_;
};
TORCH_MODULE(PreNormBlock);

/// Makes `depth` blocks, and registers them with `owner` as blocks.0, blocks.1 and so on.
std::vector<PreNormBlock> register_blocks(torch::nn::Module& owner, int depth, const BlockOptions& options,
                                          bool causal = false);

}  // namespace pathvg::encoders
