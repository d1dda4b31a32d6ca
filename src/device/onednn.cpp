#include "pathvg/device/onednn.h"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace pathvg::onednn {
namespace {

/// These operators have no C++ declarations.
template <class Result = Tensor>
Result call(const char* name, const char* overload, std::vector<c10::IValue> arguments) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, overload).callBoxed(&arguments);
  return std::move(arguments[0]).to<Result>();
}

c10::IValue optional_tensor(const Tensor& tensor) { return tensor.defined() ? c10::IValue(tensor) : c10::IValue(); }

std::vector<int64_t> both_axes(int64_t value) { return {value, value}; }

c10::List<std::optional<at::Scalar>> no_scalars() { return c10::List<std::optional<at::Scalar>>(); }

const char* name_of(Activation activation) {
  return std::array{"none", "relu", "gelu"}[static_cast<size_t>(activation)];
}

/// The algorithm "none" is the exact GELU.
constexpr const char* exact = "none";

}  // namespace

bool supports(at::Device device, at::ScalarType type) {
  if (!device.is_cpu() || !at::hasMKLDNN()) return false;
  static const bool has_bfloat16 = call<bool>("mkldnn::_is_mkldnn_bf16_supported", "", {});
  return type == at::kFloat || (type == at::kBFloat16 && has_bfloat16);
}

Tensor pack_convolution(const Tensor& weight, const Convolution& how, at::IntArrayRef input_size) {
  return call("mkldnn::_reorder_convolution_weight", "",
              {weight, both_axes(how.padding), both_axes(how.stride), both_axes(1), 1, input_size.vec()});
}

Tensor convolve(const Tensor& x, const Weights& weights, const Tensor& residual, const Convolution& how) {
  if (!residual.defined()) {
    return call("mkldnn::_convolution_pointwise", "",
                {x, weights.weight, optional_tensor(weights.bias), both_axes(how.padding), both_axes(how.stride),
                 both_axes(1), 1, name_of(how.activation), no_scalars(), exact});
  }
  // In place, because the other form transposes its whole output before it starts.
  return call(
      "mkldnn::_convolution_pointwise_", "binary",
      {residual, x, weights.weight, optional_tensor(weights.bias), both_axes(how.padding), both_axes(how.stride),
       both_axes(1), 1, "add", c10::IValue(), name_of(how.activation), no_scalars(), exact});
}

Tensor pack_linear(const Tensor& weight, int64_t rows) {
  return call("mkldnn::_reorder_linear_weight", "", {weight, rows});
}

Tensor linear(const Tensor& x, const Weights& weights, Activation activation) {
  return call("mkldnn::_linear_pointwise", "",
              {x, weights.weight, optional_tensor(weights.bias), name_of(activation), no_scalars(), exact});
}

}  // namespace pathvg::onednn
