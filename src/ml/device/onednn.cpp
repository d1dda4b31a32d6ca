#include "ml/device/onednn.h"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>

#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::device::onednn {
namespace {

/// Calls an operator by name through the dispatcher, because these operators have no C++ declarations. The dispatcher
/// replaces the arguments with the result.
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

/// The operators' `algorithm` argument, where "none" selects the exact GELU and not its tanh approximation.
constexpr const char* exact = "none";

bool has_all_operators() {
  const auto has = [](const char* name, const char* overload, const char* arguments) {
    if (has_operator(name, overload, split(arguments, ' '))) return true;
    log_warning("this LibTorch's {} is not the one that pathvg knows, so the CPU uses slower, unfused operators", name);
    return false;
  };
  return has("mkldnn::_is_mkldnn_bf16_supported", "", "") &&
         has("mkldnn::_reorder_convolution_weight", "", "self padding stride dilation groups input_size") &&
         has("mkldnn::_convolution_pointwise", "", "X W B padding stride dilation groups attr scalars algorithm") &&
         has("mkldnn::_convolution_pointwise_", "binary",
             "other X W B padding stride dilation groups binary_attr alpha unary_attr unary_scalars unary_algorithm") &&
         has("mkldnn::_reorder_linear_weight", "", "self batch_size") &&
         has("mkldnn::_linear_pointwise", "", "X W B attr scalars algorithm");
}

}  // namespace

bool has_operator(const char* name, const char* overload, const std::vector<std::string>& arguments) {
  const auto handle = c10::Dispatcher::singleton().findSchema({name, overload});
  return handle && std::ranges::equal(handle->schema().arguments(), arguments, {}, &c10::Argument::name);
}

bool supports(at::Device device, at::ScalarType type) {
  if (!device.is_cpu() || !at::hasMKLDNN() || !at::globalContext().userEnabledMkldnn()) return false;
  static const bool has_operators = has_all_operators();
  if (!has_operators) return false;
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
  // The in-place operator is used because the out-of-place one transposes its whole output before it starts.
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

}  // namespace pathvg::device::onednn
