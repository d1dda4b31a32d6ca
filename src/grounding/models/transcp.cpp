#include "grounding/models/transcp.h"

#include <limits>

#include "ml/device/autocast.h"

namespace pathvg::grounding {
namespace {

BoxRegressor transcp_regressor(const ModelSpec& spec) {
  nn::EncoderOptions options = spec.encoder(spec.options.fusion_layers);
  options.dropout = 0;
  const int64_t side = spec.grid_side();
  return BoxRegressor(options, side * side);
}

}  // namespace

PhrasePoolImpl::PhrasePoolImpl(const ModelSpec& spec)
    : gru_(register_module("gru", torch::nn::GRU(torch::nn::GRUOptions(spec.text_encoder.width, spec.options.gru_dim)
                                                     .bidirectional(true)
                                                     .batch_first(true)))),
      scorer_(register_module("scorer", nn::Linear(2 * spec.options.gru_dim, 1))),
      projection_(register_module("projection", nn::Linear(spec.text_encoder.width, spec.options.hidden_dim))) {}

Tensor PhrasePoolImpl::forward(const nn::Tokens& text) {
  // The GRU runs in full precision, because a recurrence compounds bfloat16's rounding. It runs over the padding too,
  // as in the released code.
  const device::Autocast off(text.values.device(), false);
  const Tensor values = device::full_precision(text.values);
  const Tensor scores = scorer_(std::get<0>(gru_(values)));  // [B, L, 1]
  const Tensor weights =
      scores.masked_fill(~text.mask.unsqueeze(2), -std::numeric_limits<double>::infinity()).softmax(1);
  return projection_((weights * values).sum(1));
}

ContextDisentanglerImpl::ContextDisentanglerImpl(const ModelOptions& options)
    : attention_(register_module("attention", nn::Attention(options.hidden_dim, options.nheads, options.dropout))),
      text_projection_(register_module("text_projection", nn::Linear(options.hidden_dim, options.hidden_dim))),
      image_projection_(register_module("image_projection", nn::Linear(options.hidden_dim, options.hidden_dim))),
      norm_(register_module("norm", torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.hidden_dim})))),
      scale_(register_parameter("scale", torch::ones({1}))),
      sigma_(register_parameter("sigma", torch::full({1}, 0.5))) {
  nn::initialize_matrices(*this);
}

Tensor ContextDisentanglerImpl::forward(const Tensor& visual, const nn::Tokens& words) {
  const Tensor context = device::full_precision(text_projection_(attention_->cross(visual, words)));
  const Tensor agreement =
      at::cosine_similarity(device::full_precision(image_projection_(visual)), context, 2, 1e-12).unsqueeze(2);
  return norm_(visual) * (scale_ * at::exp(-(1 - agreement).square() / (2 * sigma_.square())));
}

TransCP::TransCP(const ModelSpec& spec)
    : Model(spec),
      word_projection_(
          register_module("word_projection", nn::Linear(spec.text_encoder.width, spec.options.hidden_dim))),
      phrase_(register_module("phrase", PhrasePool(spec))),
      disentangler_(register_module("disentangler", ContextDisentangler(spec.options))),
      inheritor_(register_module("inheritor", PrototypeInheritor(spec.options))),
      regressor_(register_module("regressor", transcp_regressor(spec))) {}

TextFeatures TransCP::encode_text(const pipeline::TextIds& text) {
  const nn::Tokens encoded = text_encoder().forward(text.ids.flatten(1));
  return {{word_projection_(encoded.values), encoded.mask}, phrase_(encoded)};
}

TransCP::Stages TransCP::stages(const ImageFeatures& image, const TextFeatures& text) {
  const Tensor disentangled = disentangler_(image.tokens.values, text.words);
  const auto [inherited, prototype_index] = inheritor_(disentangled);
  const Tensor fused = inherited.tanh() * text.phrase.tanh().unsqueeze(1);
  return {.disentangled = disentangled,
          .prototype_index = prototype_index,
          .inherited = inherited,
          .fused = fused,
          .summary = regressor_->summarize({fused})};
}

Grounding TransCP::ground(const ImageFeatures& image, const TextFeatures& text) {
  const nn::TokenSummary summary = stages(image, text).summary;
  return {.boxes = regressor_->box(summary.values), .attention = summary.attention};
}

ModelPart TransCP::part_of(const std::string& parameter) const {
  return parameter.starts_with("phrase.") ? ModelPart::phrase : Model::part_of(parameter);
}

}  // namespace pathvg::grounding
