#include "ml/nn/transformer.h"

#include <cmath>
#include <numbers>

#include "ml/device/autocast.h"
#include "ml/nn/dropout.h"

namespace pathvg::nn {
namespace {

Tensor with_position(const Tokens& tokens) {
  return tokens.position.defined() ? tokens.values + tokens.position : tokens.values;
}

torch::nn::LayerNorm layer_norm_for(const EncoderOptions& options) {
  return torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width}).eps(options.epsilon));
}

/// Encodes the positions along one axis as [count, channels], with sines in the even channels and cosines in the odd.
Tensor sines_along(int64_t count, int64_t channels, const at::TensorOptions& options) {
  const Tensor angle = at::arange(1, count + 1, options) * (2 * std::numbers::pi / (static_cast<double>(count) + 1e-6));
  const Tensor period = at::pow(10000, at::arange(0, channels, 2, options) / channels);
  const Tensor phase = angle.unsqueeze(1) / period;
  return at::stack({phase.sin(), phase.cos()}, 2).flatten(1);
}

/// Attention's inputs, split by head. Each is [B, heads, L, D / heads].
struct Heads {
  Tensor queries;
  Tensor keys;
  Tensor values;
};

Tensor mix_values(const Heads& heads, const std::optional<Tensor>& mask, double dropout) {
  const auto& [queries, keys, values] = heads;
  if (dropout == 0 || !queries.is_cpu()) return at::scaled_dot_product_attention(queries, keys, values, mask, dropout);
  // The CPU's fused kernel has no dropout, and LibTorch's fallback widens everything to float32.
  Tensor scores = at::matmul(queries / std::sqrt(queries.size(3)), keys.transpose(2, 3));
  // The log of the mask is 0 at tokens and minus infinity at padding.
  if (mask) scores = scores + mask->to(scores.scalar_type()).log();
  return at::matmul(drop_out(scores.softmax(3), dropout), values);
}

}  // namespace

AttentionImpl::AttentionImpl(int width, int heads, double dropout)
    : heads_(heads),
      dropout_(dropout),
      input_(register_module("input", Linear(width, 3 * width, Bias::zero))),
      output_(register_module("output", Linear(width, width, Bias::zero))) {}

Tensor AttentionImpl::forward(const Tokens& tokens) {
  if (!tokens.position.defined()) {
    const auto parts = input_(tokens.values).chunk(3, -1);
    return attend(parts[0], parts[1], parts[2], tokens.mask);
  }
  const auto parts = project(with_position(tokens), 0, 2).chunk(2, -1);
  return attend(parts[0], parts[1], project(tokens.values, 2, 1), tokens.mask);
}

Tensor AttentionImpl::cross(const Tensor& queries, const Tokens& context) {
  return attend(project(queries, 0, 1), project(with_position(context), 1, 1), project(context.values, 2, 1),
                context.mask);
}

TokenSummary AttentionImpl::first(const Tokens& tokens) {
  const Tensor placed = with_position(tokens);
  const Tensor query = project(placed.narrow(1, 0, 1), 0, 1);
  const Tensor keys = project(placed, 1, 1);
  // A dot product over all D channels is the sum of the heads' own. Their mean, with each scaled by 1 / sqrt(D /
  // heads), is that sum divided by sqrt(heads * D).
  Tensor scores = device::full_precision(query * keys).sum(2) / std::sqrt(heads_ * keys.size(2));
  if (tokens.mask.defined()) scores = scores.masked_fill(~tokens.mask, -INFINITY);
  return {attend(query, keys, project(tokens.values, 2, 1), tokens.mask).squeeze(1), scores.log_softmax(1)};
}

Tensor AttentionImpl::project(const Tensor& input, int64_t first_part, int64_t parts) {
  const int64_t width = input.size(-1);
  return input_->part(input, first_part * width, parts * width);
}

Tensor AttentionImpl::attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& mask) {
  const auto by_head = [&](const Tensor& x) { return x.unflatten(-1, {heads_, -1}).transpose(1, 2); };
  const auto key_mask = mask.defined() ? std::optional(mask.unsqueeze(1).unsqueeze(1)) : std::nullopt;
  const Tensor mixed =
      mix_values({by_head(queries), by_head(keys), by_head(values)}, key_mask, is_training() ? dropout_ : 0);
  return output_(mixed.transpose(1, 2).flatten(2));
}

EncoderLayerImpl::EncoderLayerImpl(const EncoderOptions& options)
    : options_(options),
      attention_(register_module("attention", Attention(options.width, options.heads, options.dropout))),
      norm1_(register_module("norm1", layer_norm_for(options))),
      linear1_(register_module("linear1", Linear(options.width, options.feedforward))),
      linear2_(register_module("linear2", Linear(options.feedforward, options.width))),
      norm2_(register_module("norm2", layer_norm_for(options))) {}

Tensor EncoderLayerImpl::forward(const Tokens& tokens) {
  return after_attention(tokens.values, attention_(attention_input(tokens)));
}

TokenSummary EncoderLayerImpl::first(const Tokens& tokens) {
  const auto [attended, attention] = attention_->first(attention_input(tokens));
  return {after_attention(tokens.values.select(1, 0), attended), attention};
}

Tokens EncoderLayerImpl::attention_input(const Tokens& tokens) {
  if (options_.style != EncoderOptions::Style::vit) return tokens;
  return {norm1_(tokens.values), tokens.mask, tokens.position};
}

Tensor EncoderLayerImpl::after_attention(const Tensor& values, const Tensor& attended) {
  const Tensor sum = values + drop(attended);
  if (options_.style == EncoderOptions::Style::vit) return sum + drop(feed_forward(norm2_(sum)));
  const Tensor x = norm1_(sum);
  return norm2_(x + drop(feed_forward(x)));
}

Tensor EncoderLayerImpl::feed_forward(const Tensor& x) {
  const bool is_detr = options_.style == EncoderOptions::Style::detr;
  return linear2_(is_detr ? drop(linear1_(x, device::Activation::relu)) : linear1_(x, device::Activation::gelu));
}

Tensor EncoderLayerImpl::drop(const Tensor& x) const { return is_training() ? drop_out(x, options_.dropout) : x; }

EncoderImpl::EncoderImpl(const EncoderOptions& options) {
  for (int index = 0; index < options.layers; ++index)
    layers_.emplace_back(register_module(std::to_string(index), EncoderLayer(options)));
  initialize_matrices(*this);
}

Tensor EncoderImpl::forward(Tokens tokens) {
  for (EncoderLayer& layer : layers_) tokens.values = layer(tokens);
  return tokens.values;
}

TokenSummary EncoderImpl::first(Tokens tokens) {
  for (size_t i = 0; i + 1 < layers_.size(); ++i) tokens.values = layers_[i](tokens);
  return layers_.back()->first(tokens);
}

Tensor sine_positions(int64_t rows, int64_t columns, int64_t width, const at::TensorOptions& options) {
  const Tensor down = sines_along(rows, width / 2, options).unsqueeze(1).expand({rows, columns, -1});
  const Tensor across = sines_along(columns, width / 2, options).unsqueeze(0).expand({rows, columns, -1});
  return at::cat({down, across}, 2).view({1, rows * columns, width});
}

}  // namespace pathvg::nn
