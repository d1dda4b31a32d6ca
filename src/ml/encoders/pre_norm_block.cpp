#include "ml/encoders/pre_norm_block.h"

#include "ml/device/autocast.h"
#include "ml/device/onednn.h"

namespace pathvg::encoders {
namespace {

/// Returns tokens + scale * branch. Where no graph needs it, `branch` is overwritten, since it is still in the cache.
Tensor add_scaled(const Tensor& tokens, Tensor branch, const Tensor& scale) {
  const bool in_place = !at::GradMode::is_enabled() && branch.dtype() == tokens.dtype();
  if (!scale.defined()) return in_place ? branch.add_(tokens) : tokens + branch;
  return in_place ? at::addcmul_out(branch, tokens, branch, scale) : at::addcmul(tokens, branch, scale);
}

/// Applies a layer to the tokens. On many rows in float32, oneDNN is faster with the weights as they are than with a
/// packed copy, which would also double a large model's memory.
Tensor through(nn::Linear& layer, const Tensor& x, device::Activation activation = device::Activation::none) {
  constexpr int64_t many_rows = 1024;
  const bool needs_graph = at::GradMode::is_enabled() && (x.requires_grad() || layer->weight().requires_grad());
  if (needs_graph || x.size(0) * x.size(1) < many_rows || device::arithmetic_type(layer->weight()) != at::kFloat ||
      !device::onednn::supports(x.device(), at::kFloat))
    return layer(x, activation);
  return device::onednn::linear(x, {layer->weight(), layer->bias()}, activation);
}

}  // namespace

torch::nn::LayerNorm block_norm(const BlockOptions& options) {
  return torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width}).eps(options.epsilon));
}

PreNormBlockImpl::PreNormBlockImpl(const BlockOptions& options, bool causal)
    : options_(options),
      causal_(causal),
      norm1_(register_module("norm1", block_norm(options))),
      qkv_(register_module("qkv", nn::Linear(options.width, 3 * options.width))),
      output_(register_module("output", nn::Linear(options.width, options.width))),
      norm2_(register_module("norm2", block_norm(options))),
      linear1_(register_module("linear1", nn::Linear(options.width, options.feedforward))),
      linear2_(register_module(
          "linear2", nn::Linear(options.feedforward / (options.mlp == MlpKind::swiglu ? 2 : 1), options.width))) {
  if (!options.layer_scale) return;
  scale1_ = register_parameter("scale1", torch::ones({options.width}));
  scale2_ = register_parameter("scale2", torch::ones({options.width}));
}

Tensor PreNormBlockImpl::forward(const Tensor& tokens) {
  const auto parts = through(qkv_, norm1_(tokens)).chunk(3, 2);
  return after_attention(tokens, attend(parts[0], parts[1], parts[2]));
}

Tensor PreNormBlockImpl::first(const Tensor& tokens) {
  const int64_t width = options_.width;
  const Tensor normed = norm1_(tokens);
  const Tensor query = qkv_->part(normed.narrow(1, 0, 1).contiguous(), 0, width);
  const auto keys_and_values = qkv_->part(normed, width, 2 * width).chunk(2, 2);
  return after_attention(tokens.narrow(1, 0, 1), attend(query, keys_and_values[0], keys_and_values[1]));
}

Tensor PreNormBlockImpl::attend(const Tensor& queries, const Tensor& keys, const Tensor& values) const {
  const auto by_head = [&](const Tensor& x) { return x.unflatten(2, {options_.heads, -1}).transpose(1, 2); };
  return at::scaled_dot_product_attention(by_head(queries), by_head(keys), by_head(values), {}, 0, causal_)
      .transpose(1, 2)
      .flatten(2);
}

Tensor PreNormBlockImpl::after_attention(const Tensor& tokens, const Tensor& attended) {
  const Tensor sum = add_scaled(tokens, through(output_, attended), scale1_);
  return add_scaled(sum, through(linear2_, hidden_layer(norm2_(sum))), scale2_);
}

Tensor PreNormBlockImpl::hidden_layer(const Tensor& x) {
  if (options_.mlp == MlpKind::gelu) return through(linear1_, x, device::Activation::gelu);
  const Tensor hidden = through(linear1_, x);
  if (options_.mlp == MlpKind::quick_gelu) return hidden * (1.702 * hidden).sigmoid();
  const auto halves = hidden.chunk(2, 2);
  return at::silu(halves[0]) * halves[1];
}

std::vector<PreNormBlock> register_blocks(torch::nn::Module& owner, int depth, const BlockOptions& options,
                                          bool causal) {
  options.check();
  const auto list = owner.register_module("blocks", std::make_shared<torch::nn::Module>());
  std::vector<PreNormBlock> blocks;
  blocks.reserve(depth);
  for (int index = 0; index < depth; ++index)
    blocks.emplace_back(list->register_module(std::to_string(index), PreNormBlock(options, causal)));
  return blocks;
}

}  // namespace pathvg::encoders
