// Gives the simulated devices a kernel for each operator that CUDA has.
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

#include "call.h"
#include "machine.h"

namespace simulated_gpu {
namespace {

/// A view reads no data, so the CPU's kernel serves device tensors as they are.
void make_view(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

/// The CPU's kernel would draw from the CPU's generator.
std::tuple<Tensor, Tensor> dropout(const Tensor& x, double probability, std::optional<bool> train) {
  const double keep = train.value_or(true) ? 1 - probability : 1;
  const Tensor mask = at::empty_like(x, at::kBool).bernoulli_(keep);
  return {x.mul(mask).mul(keep > 0 ? 1 / keep : 0), mask};
}

/// Without cuDNN, a GRU on CUDA uses this cell, which the CPU lacks. Autograd differentiates its parts.
std::tuple<Tensor, Tensor> gru_cell(const Tensor& input_gates, const Tensor& hidden_gates, const Tensor& hidden,
                                    const std::optional<Tensor>& input_bias, const std::optional<Tensor>& hidden_bias) {
  const auto split = [](const Tensor& gates, const std::optional<Tensor>& bias) {
    return (bias && bias->defined() ? gates.add(*bias) : gates).chunk(3, 1);
  };
  const std::vector<Tensor> x = split(input_gates, input_bias), h = split(hidden_gates, hidden_bias);
  const Tensor reset = x[0].add(h[0]).sigmoid(), update = x[1].add(h[1]).sigmoid();
  const Tensor fresh = x[2].add(reset.mul(h[2])).tanh();
  return {fresh.add(update.mul(hidden.sub(fresh))), Tensor()};
}

/// Whether an operator gets a kernel here. Those that PyTorch has only for the CPU get none, so that the dispatcher
/// refuses them in its own words: all outside aten::, such as mkldnn::*, and these from native_functions.yaml.
bool runs_on_device(const c10::OperatorHandle& op) {
  const std::string& name = op.operator_name().name;
  if (!name.starts_with("aten::") || name == "aten::native_dropout") return false;
  for (const char* part : {"mkldnn", "_for_cpu", "_add_relu", "histogram", "slow_conv3d", "_affine_quantized",
                           "_dyn_quant", "from_file", "_spdiags", "::narrow_copy", "::_stack"})
    if (name.find(part) != std::string::npos) return false;
  // These have one kernel for all devices, which would look for CUDA code inside or be split into many.
  if (name == "aten::copy_" || name == "aten::convolution" || name == "aten::convolution_backward") return true;
  return name.starts_with("aten::_foreach_") || op.hasKernelForDispatchKey(c10::DispatchKey::CPU);
}

/// Each operator needs a kernel of its own, since a fallback for the whole backend loses to LibTorch's default kernels.
void register_kernels() {
  const auto library = [](c10::DispatchKey key) -> torch::Library& {
    return *new torch::Library(torch::Library::IMPL, "aten", key, __FILE__, __LINE__);
  };
  torch::Library& cuda = library(c10::DispatchKey::CUDA);
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    const auto op = c10::Dispatcher::singleton().findSchema(name);
    if (!op || !runs_on_device(*op) || op->hasKernelForDispatchKey(c10::DispatchKey::CUDA)) continue;
    const std::vector<c10::Argument>& results = op->schema().returns();
    const bool is_view = !results.empty() && results[0].alias_info() && !results[0].alias_info()->isWrite();
    cuda.impl(c10::toString(name).c_str(), is_view ? torch::CppFunction::makeFromBoxedFunction<make_view>()
                                                   : torch::CppFunction::makeFromBoxedFunction<run_on_host>());
  }
  cuda.impl("record_stream", [](Tensor&, Stream) {});
  cuda.impl("native_dropout", dropout);
  cuda.impl("_thnn_fused_gru_cell", gru_cell);
  library(c10::DispatchKey::AutogradCUDA).impl("_thnn_fused_gru_cell", gru_cell);
}

[[maybe_unused]] const bool has_kernels = (register_kernels(), true);

}  // namespace
}  // namespace simulated_gpu
