#include "pathvg/nn/bert.h"

#include <torch/nn/init.h>

namespace pathvg {

BertImpl::BertImpl(const BertOptions& options, double dropout)
    : dropout_(dropout),
      words_(register_module(
          "words",
          torch::nn::Embedding(torch::nn::EmbeddingOptions(options.vocabulary, options.width).padding_idx(0)))),
      positions_(register_module("positions", torch::nn::Embedding(options.positions, options.width))),
      token_types_(register_module("token_types", torch::nn::Embedding(options.token_types, options.width))),
      norm_(register_module("norm",
                            torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width}).eps(options.epsilon)))),
      encoder_(register_module(
          "encoder", Encoder(EncoderOptions{options.layers, options.width, options.heads, options.feedforward, dropout,
                                            options.epsilon, EncoderOptions::Style::bert}))) {
  for (const auto& table : {words_, positions_, token_types_}) torch::nn::init::normal_(table->weight, 0, 0.02);
}

Tokens BertImpl::forward(const Tensor& ids) {
  const Tensor embedded = words_(ids) + token_types_->weight[0] + positions_->weight.narrow(0, 0, ids.size(1));
  const Tensor real = ids != 0;
  return {encoder_(Tokens{at::dropout(norm_(embedded), dropout_, is_training()), real}), real};
}

}  // namespace pathvg
