#include "pathvg/nn/linear.h"

#include <cmath>

#include "onednn.h"
#include "pathvg/nn/initialization.h"
#include "pathvg/nn/runtime.h"

namespace pathvg {
namespace {

/// As a 1x1 convolution where that reaches oneDNN, since LibTorch gives float32 products to MKL, which is slow on AMD.
Tensor trainable_linear(const Tensor& x, const Weights& weights) {
  constexpr int64_t fewest_rows = 128;
  const int64_t rows = x.numel() / x.size(-1);
  if (rows < fewest_rows || x.scalar_type() != at::kFloat || !onednn::supports(x.device(), at::kFloat))
    return at::linear(x, weights.weight, weights.bias);
  const Tensor map = x.reshape({1, 1, rows, -1}).permute({0, 3, 1, 2});
  auto sizes = x.sizes().vec();
  sizes.back() = weights.weight.size(0);
  return at::conv2d(map, weights.weight.unsqueeze(2).unsqueeze(3), weights.bias).permute({0, 2, 3, 1}).reshape(sizes);
}

}  // namespace

LinearImpl::LinearImpl(int64_t in, int64_t out, Bias bias) {
  const double bound = 1 / std::sqrt(in);
  weights_.weight = register_parameter("weight", uniform_weights({out, in}, bound));
  if (bias != Bias::none)
    weights_.bias =
        register_parameter("bias", bias == Bias::zero ? torch::zeros({out}) : uniform_weights({out}, bound));
}

Tensor LinearImpl::forward(const Tensor& x, Activation activation) { return part(x, 0, weight().size(0), activation); }

Tensor LinearImpl::part(const Tensor& x, int64_t first, int64_t count, Activation activation) {
  const at::ScalarType type = arithmetic_type(weight());
  const auto cast_part = [&](const Tensor& all) {
    if (!all.defined()) return all;
    // A slice's gradient is a copy, even where the slice is the whole.
    return (count == all.size(0) ? all : all.narrow(0, first, count)).to(type);
  };
  if (!can_pack(weight(), x))
    return activate(trainable_linear(x.to(type), {cast_part(weight()), cast_part(weights_.bias)}), activation);

  const bool fuses = onednn::supports(x.device(), type);
  const Weights ready = packed({type, first, count}, [&]() -> Weights {
    const Tensor matrix = cast_part(weight());
    return {fuses ? onednn::pack_linear(matrix, x.numel() / x.size(-1)) : matrix, cast_part(weights_.bias)};
  });
  if (fuses) return onednn::linear(x.to(type), ready, activation);
  return activate(at::linear(x.to(type), ready.weight, ready.bias), activation);
}

}  // namespace pathvg
