#include "ml/nn/conv_norm.h"

#include <torch/csrc/autograd/custom_function.h>

#include <cmath>
#include <numeric>

#include "ml/device/autocast.h"
#include "ml/device/onednn.h"
#include "ml/nn/initialization.h"

namespace pathvg::nn {
namespace {

constexpr double norm_epsilon = 1e-5;
constexpr int64_t norm_groups = 8;
constexpr int64_t floats_in_widest_vector = 16;

/// Gives gradients to oneDNN's fused convolution, residual sum and ReLU. The bias is frozen, and gets none.
struct FusedConvolution : torch::autograd::Function<FusedConvolution> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const Tensor& bias, const std::optional<Tensor>& residual, device::onednn::Convolution how) {
    // The residual is cloned because convolve() overwrites it, and autograd may still need its values.
    Tensor y = device::onednn::convolve(x, {weight, bias}, residual ? residual->clone() : Tensor(), how);
    context->save_for_backward({x, weight, how.activation == device::Activation::relu ? y : Tensor()});
    context->saved_data["stride"] = how.stride;
    context->saved_data["has_residual"] = residual.has_value();
    return y;
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context, const std::vector<Tensor>& gradients) {
    const auto saved = context->get_saved_variables();
    const auto& [x, weight, rectified] = std::tie(saved[0], saved[1], saved[2]);
    const Tensor of_sum = rectified.defined() ? at::threshold_backward(gradients[0], rectified, 0) : gradients[0];
    const auto [of_x, of_weight, of_bias] =
        at::convolution_backward(of_sum, x, weight, std::nullopt, context->saved_data["stride"].toInt(),
                                 (weight.size(2) - 1) / 2, /*dilation=*/1,
                                 /*transposed=*/false, /*output_padding=*/0, /*groups=*/1,
                                 {context->needs_input_grad(0), context->needs_input_grad(1), false});
    return {of_x, of_weight, {}, context->saved_data["has_residual"].toBool() ? of_sum : Tensor(), {}};
  }
};

Tensor add_and_activate(const Tensor& y, const Tensor& residual, device::Activation activation) {
  if (residual.defined()) y.add_(residual);
  return activation == device::Activation::relu ? y.relu_() : y;
}

/// oneDNN's weight gradient overruns its workspace for a strided 1x1 convolution with fewer input channels than a SIMD
/// vector holds (github.com/uxlfoundation/oneDNN/issues/6035). Such a layer subsamples its input first, and then
/// convolves at stride 1.
bool subsamples_first(const ConvShape& shape) {
  return shape.kernel == 1 && shape.stride > 1 && shape.in < floats_in_widest_vector;
}

}  // namespace

ConvNormImpl::ConvNormImpl(ConvShape shape, Norm norm) : shape_(shape), norm_(norm) {
  const double kaiming = std::sqrt(2 / static_cast<double>(shape.out * shape.kernel * shape.kernel));
  weight_ = register_parameter("weight", normal_weights({shape.out, shape.in, shape.kernel, shape.kernel}, kaiming));
  const auto add = [&](const char* name, const Tensor& values) {
    return norm == Norm::frozen_batch ? register_buffer(name, values) : register_parameter(name, values);
  };
  scale_ = add("scale", torch::ones({shape.out}));
  shift_ = add("shift", torch::zeros({shape.out}));
  if (norm == Norm::group) return;
  mean_ = register_buffer("mean", torch::zeros({shape.out}));
  variance_ = register_buffer("variance", torch::ones({shape.out}));
}

device::Weights ConvNormImpl::folded(at::ScalarType type) const {
  const Tensor gain = scale_ * (variance_ + norm_epsilon).rsqrt();
  return {(weight_ * gain.view({-1, 1, 1, 1})).to(type).contiguous(at::MemoryFormat::ChannelsLast),
          (shift_ - mean_ * gain).to(type)};
}

Tensor ConvNormImpl::run(const Tensor& input, const Tensor& residual, device::Activation activation) {
  const bool subsamples = subsamples_first(shape_);
  // Pooling with a 1x1 kernel only picks every stride-th pixel.
  const Tensor x = subsamples ? at::avg_pool2d(input, /*kernel_size=*/1, shape_.stride) : input;
  const device::onednn::Convolution how{subsamples ? 1 : shape_.stride, (shape_.kernel - 1) / 2, activation};
  if (norm_ == Norm::group) {
    const Tensor y = at::conv2d(x, weight_, {}, how.stride, how.padding);
    return add_and_activate(at::group_norm(y, std::gcd(shape_.out, norm_groups), scale_, shift_, norm_epsilon),
                            residual, activation);
  }

  if (norm_ == Norm::batch && is_training()) {
    const Tensor y = at::conv2d(x, weight_, {}, how.stride, how.padding);
    return add_and_activate(at::batch_norm(y, scale_, shift_, mean_, variance_, /*training=*/true, /*momentum=*/0.05,
                                           norm_epsilon, /*cudnn_enabled=*/true),
                            residual, activation);
  }
  const at::ScalarType type = device::arithmetic_type(weight_);
  const bool fuses = device::onednn::supports(x.device(), type);
  const bool packs = can_pack(weight_, x);
  const auto pack = [&]() -> device::Weights {
    const auto [weight, bias] = folded(type);
    return {fuses ? device::onednn::pack_convolution(weight, how, x.sizes()) : weight, bias};
  };
  const auto [weight, bias] = packs ? packed({type, x.size(2), x.size(3)}, pack) : folded(type);
  if (!fuses)
    return add_and_activate(at::conv2d(x.to(type), weight, bias, how.stride, how.padding), residual, activation);
  if (packs) return device::onednn::convolve(x.to(type), {weight, bias}, residual, how);
  return FusedConvolution::apply(x.to(type), weight, bias, residual.defined() ? std::optional(residual) : std::nullopt,
                                 how);
}

}  // namespace pathvg::nn
