#include "grounding/models/pknet.h"

namespace pathvg::grounding {
namespace {

nn::EncoderOptions knowledge_fusion_options(const ModelSpec& spec) {
  return {.layers = 2,
          .width = spec.text_encoder.width,
          .heads = spec.text_encoder.heads,
          .feedforward = spec.text_encoder.feedforward,
          .dropout = spec.options.dropout,
          .style = nn::EncoderOptions::Style::vit};
}

int64_t longest_sequence(const ModelSpec& spec) {
  return spec.grid_side() * spec.grid_side() + int64_t{spec.input.segments()} * spec.input.max_query_len;
}

}  // namespace

PKNet::PKNet(const ModelSpec& spec)
    : Model(spec),
      knowledge_fusion_(register_module("knowledge_fusion", nn::Encoder(knowledge_fusion_options(spec)))),
      word_projection_(
          register_module("word_projection", nn::Linear(spec.text_encoder.width, spec.options.hidden_dim))),
      grid_projection_(
          register_module("cell_projection", nn::Linear(spec.options.hidden_dim, spec.options.hidden_dim))),
      regressor_(register_module("regressor",
                                 BoxRegressor(spec.encoder(spec.options.fusion_layers), longest_sequence(spec)))) {}

TextFeatures PKNet::encode_text(const pipeline::TextIds& text) {
  const nn::Tokens segments = encode_segments(text);
  return {{word_projection_(knowledge_fusion_(segments)), segments.mask}};
}

Grounding PKNet::ground(const ImageFeatures& image, const TextFeatures& text) {
  const Tensor grid = grid_projection_(image.tokens.values) + image.tokens.position;
  const int64_t count = grid.size(1);
  const nn::Tokens both{at::cat({grid, device::full_precision(text.words.values)}, 1),
                        at::constant_pad_nd(text.words.mask, {count, 0}, true)};

  // The batch's shared padding was cut from each segment, and each word keeps the position that it had before.
  const pipeline::InputOptions& input = spec().input;
  const Tensor slots = at::arange(longest_sequence(spec()), grid.options().dtype(at::kLong));
  const Tensor word_slots =
      slots.slice(0, count).view({input.segments(), -1}).narrow(1, 0, text.words.values.size(1) / input.segments());
  const nn::TokenSummary summary =
      regressor_->summarize(both, at::cat({slots.narrow(0, 0, count), word_slots.flatten()}));
  return {.boxes = regressor_->box(summary.values), .attention = summary.attention.narrow(1, 0, count)};
}

}  // namespace pathvg::grounding
