#include "pathvg/encoders/bert.h"

#include "pathvg/nn/dropout.h"

namespace pathvg {

TableImpl::TableImpl(int64_t rows, int64_t width)
    : weight_(register_parameter("weight", normal_weights({rows, width}, 0.02))) {}

BertImpl::BertImpl(const BertOptions& options, double dropout)
    : dropout_(dropout),
      words_(register_module("words", Table(options.vocabulary, options.width))),
      positions_(register_module("positions", Table(options.positions, options.width))),
      token_types_(register_module("token_types", Table(options.token_types, options.width))),
      norm_(register_module("norm",
                            torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width}).eps(options.epsilon)))),
      encoder_(register_module(
          "encoder", Encoder(EncoderOptions{options.layers, options.width, options.heads, options.feedforward, dropout,
                                            options.epsilon, EncoderOptions::Style::bert}))) {}

Tokens BertImpl::forward(const Tensor& ids) {
  const Tensor embedded = at::embedding(words_->rows(), ids, /*padding_idx=*/0) + token_types_->rows()[0] +
                          positions_->rows().narrow(0, 0, ids.size(1));
  const Tensor real = ids != 0;
  return {encoder_(Tokens{drop_out(norm_(embedded), is_training() ? dropout_ : 0), real}), real};
}

}  // namespace pathvg
