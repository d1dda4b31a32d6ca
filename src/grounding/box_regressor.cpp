#include "pathvg/grounding/box_regressor.h"

#include <torch/nn/init.h>

#include "pathvg/grounding/box_losses.h"
#include "pathvg/device/runtime.h"

namespace pathvg {

BoxRegressorImpl::BoxRegressorImpl(const EncoderOptions& options, int64_t length)
    : token_(register_parameter("token", torch::nn::init::xavier_uniform_(torch::empty({1, options.width})))),
      positions_(
          register_parameter("positions", torch::nn::init::xavier_uniform_(torch::empty({1 + length, options.width})))),
      encoder_(register_module("encoder", Encoder(options))),
      norm_(register_module("norm", torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width})))),
      hidden1_(register_module("hidden1", Linear(options.width, options.width))),
      hidden2_(register_module("hidden2", Linear(options.width, options.width))),
      output_(register_module("output", Linear(options.width, 4))) {}

Reading BoxRegressorImpl::summarize(const Tokens& inputs, const Tensor& slots) {
  const Tensor values = at::cat({token_.expand({inputs.values.size(0), 1, -1}), inputs.values}, 1);
  const Tensor real = inputs.real.defined() ? at::constant_pad_nd(inputs.real, {1, 0}, true) : Tensor();
  const Tensor position =
      slots.defined() ? positions_.index_select(0, at::constant_pad_nd(slots + 1, {1, 0})) : positions_;
  const auto [state, attention] = encoder_->first({values, real, position.unsqueeze(0)});
  return {norm_(state), attention.slice(1, 1)};
}

Tensor BoxRegressorImpl::box(const Tensor& summary) {
  // bfloat16 would round a box to steps of a few pixels.
  const Autocast off(summary.device(), false);
  return to_corners(output_(hidden2_(hidden1_(full_precision(summary), Activation::relu), Activation::relu)).sigmoid())
      .unsqueeze(1);
}

}  // namespace pathvg
