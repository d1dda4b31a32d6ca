#include "grounding/models/box_regressor.h"

#include <torch/nn/init.h>

#include "grounding/models/box_losses.h"
#include "ml/device/autocast.h"

namespace pathvg::grounding {

BoxRegressorImpl::BoxRegressorImpl(const nn::EncoderOptions& options, int64_t length)
    : token_(register_parameter("token", torch::nn::init::xavier_uniform_(torch::empty({1, options.width})))),
      positions_(
          register_parameter("positions", torch::nn::init::xavier_uniform_(torch::empty({1 + length, options.width})))),
      encoder_(register_module("encoder", nn::Encoder(options))),
      norm_(register_module("norm", torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width})))),
      hidden1_(register_module("hidden1", nn::Linear(options.width, options.width))),
      hidden2_(register_module("hidden2", nn::Linear(options.width, options.width))),
      output_(register_module("output", nn::Linear(options.width, 4))) {}

nn::TokenSummary BoxRegressorImpl::summarize(const nn::Tokens& inputs, const Tensor& slots) {
  const Tensor values = at::cat({token_.expand({inputs.values.size(0), 1, -1}), inputs.values}, 1);
  const Tensor mask = inputs.mask.defined() ? at::constant_pad_nd(inputs.mask, {1, 0}, true) : Tensor();
  // The learned token has position 0, so the inputs' slots move up by one.
  const Tensor position =
      slots.defined() ? positions_.index_select(0, at::constant_pad_nd(slots + 1, {1, 0})) : positions_;
  const auto [state, attention] = encoder_->first({values, mask, position.unsqueeze(0)});
  return {norm_(state), attention.slice(1, 1)};
}

Tensor BoxRegressorImpl::box(const Tensor& summary) {
  // bfloat16 would round a box to steps of a few pixels.
  const device::Autocast off(summary.device(), false);
  return to_corners(output_(hidden2_(hidden1_(device::full_precision(summary), device::Activation::relu),
                                     device::Activation::relu))
                        .sigmoid())
      .unsqueeze(1);
}

}  // namespace pathvg::grounding
