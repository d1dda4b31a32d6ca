#include "ml/nn/linear.h"

#include <torch/csrc/autograd/custom_function.h>

#include <cmath>

#include "ml/device/autocast.h"
#include "ml/device/onednn.h"
#include "ml/nn/initialization.h"

namespace pathvg::nn {
namespace {

/// A linear layer that casts its float32 weight to the input's type in each pass. Autocast would instead keep the cast
/// copy in memory from the forward pass until the backward one.
struct RoundedLinear : torch::autograd::Function<RoundedLinear> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias) {
    context->save_for_backward({x, weight});
    context->saved_data["has_bias"] = bias.has_value();
    return at::linear(x, weight.to(x.dtype()), bias ? bias->to(x.dtype()) : Tensor());
  }

  static std::vector<Tensor> backward(torch::autograd::AutogradContext* context, const std::vector<Tensor>& gradients) {
    const auto saved = context->get_saved_variables();
    const auto& [x, weight] = std::tie(saved[0], saved[1]);
    const Tensor of_y = gradients[0].reshape({-1, weight.size(0)});
    return {context->needs_input_grad(0) ? of_y.mm(weight.to(x.dtype())).view(x.sizes()) : Tensor(),
            context->needs_input_grad(1) ? of_y.t().mm(x.reshape({-1, weight.size(1)})) : Tensor(),
            context->saved_data["has_bias"].toBool() ? of_y.sum(0) : Tensor()};
  }
};

}  // namespace

Tensor linear_map(const Tensor& x, const device::Weights& weights) {
  const auto& [weight, bias] = weights;
  if (x.scalar_type() != weight.scalar_type() && x.is_cpu())
    return RoundedLinear::apply(x, weight, bias.defined() ? std::optional(bias) : std::nullopt);
  constexpr int64_t fewest_rows = 128;
  const int64_t rows = x.numel() / x.size(-1);
  if (rows < fewest_rows || x.scalar_type() != at::kFloat || !device::onednn::supports(x.device(), at::kFloat))
    return at::linear(x, weight.to(x.dtype()), bias.defined() ? bias.to(x.dtype()) : bias);
  // The product is computed as a 1x1 convolution, which LibTorch gives to oneDNN. It gives float32 matrix products to
  // MKL, which is slow on AMD processors.
  const Tensor map = x.reshape({1, 1, rows, -1}).permute({0, 3, 1, 2});
  auto sizes = x.sizes().vec();
  sizes.back() = weight.size(0);
  return at::conv2d(map, weight.unsqueeze(2).unsqueeze(3), bias).permute({0, 2, 3, 1}).reshape(sizes);
}

LinearImpl::LinearImpl(int64_t in, int64_t out, Bias bias) {
  const double bound = 1 / std::sqrt(in);
  weights_.weight = register_parameter("weight", uniform_weights({out, in}, bound));
  if (bias != Bias::none)
    weights_.bias =
        register_parameter("bias", bias == Bias::zero ? torch::zeros({out}) : uniform_weights({out}, bound));
}

Tensor LinearImpl::forward(const Tensor& x, device::Activation activation) {
  return part(x, 0, weight().size(0), activation);
}

Tensor LinearImpl::part(const Tensor& x, int64_t first, int64_t count, device::Activation activation) {
  const at::ScalarType type = device::arithmetic_type(weight());
  const auto part_of = [&](const Tensor& all) {
    // The whole tensor is not sliced, because the backward pass of any slice copies the gradient.
    return !all.defined() || count == all.size(0) ? all : all.narrow(0, first, count);
  };
  if (!can_pack(weight(), x))
    return device::activate(linear_map(x.to(type), {part_of(weight()), part_of(weights_.bias)}), activation);

  const bool fuses = device::onednn::supports(x.device(), type);
  const device::Weights ready = packed({type, first, count}, [&]() -> device::Weights {
    const Tensor matrix = part_of(weight()).to(type);
    const Tensor bias = weights_.bias.defined() ? part_of(weights_.bias).to(type) : Tensor();
    return {fuses ? device::onednn::pack_linear(matrix, x.numel() / x.size(-1)) : matrix, bias};
  });
  if (fuses) return device::onednn::linear(x.to(type), ready, activation);
  return device::activate(at::linear(x.to(type), ready.weight, ready.bias), activation);
}

}  // namespace pathvg::nn
