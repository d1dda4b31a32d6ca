#include "pknet.h"

namespace pathvg {
namespace {

EncoderOptions knowledge_fusion_options(const ModelSpec& spec) {
  return {.layers = 2,
          .width = spec.bert.width,
          .heads = spec.bert.heads,
          .feedforward = spec.bert.feedforward,
          .dropout = spec.options.dropout,
          .style = EncoderOptions::Style::vit};
}

int64_t longest_sequence(const InputOptions& input) {
  const int64_t side = input.imsize / 32;
  return side * side + int64_t{input.segments()} * input.max_query_len;
}

}  // namespace

PKNet::PKNet(const ModelSpec& spec)
    : Model(spec),
      knowledge_fusion_(register_module("knowledge_fusion", Encoder(knowledge_fusion_options(spec)))),
      word_projection_(register_module("word_projection", Linear(spec.bert.width, spec.options.hidden_dim))),
      cell_projection_(register_module("cell_projection", Linear(spec.options.hidden_dim, spec.options.hidden_dim))),
      regressor_(register_module(
          "regressor", BoxRegressor(spec.encoder(spec.options.fusion_layers), longest_sequence(spec.input)))) {}

TextFeatures PKNet::encode_text(const TextIds& text) {
  const Tokens segments = encode_segments(text);
  return {{word_projection_(knowledge_fusion_(segments)), segments.real}};
}

Grounding PKNet::ground(const ImageFeatures& image, const TextFeatures& text) {
  const Tensor cells = cell_projection_(image.tokens.values) + image.tokens.position;
  const int64_t count = cells.size(1);
  const Tokens both{at::cat({cells, full_precision(text.words.values)}, 1),
                    at::constant_pad_nd(text.words.real, {count, 0}, true)};

  // The batch's shared padding was cut from each segment, and each word keeps the position that it had before.
  const InputOptions& input = spec().input;
  const Tensor slots = at::arange(longest_sequence(input), cells.options().dtype(at::kLong));
  const Tensor word_slots =
      slots.slice(0, count).view({input.segments(), -1}).narrow(1, 0, text.words.values.size(1) / input.segments());
  const Reading summary = regressor_->summarize(both, at::cat({slots.narrow(0, 0, count), word_slots.flatten()}));
  return {.boxes = regressor_->box(summary.values), .attention = summary.attention.narrow(1, 0, count)};
}

}  // namespace pathvg
