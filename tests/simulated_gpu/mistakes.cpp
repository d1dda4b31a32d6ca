// Makes the one mistake that its argument names, so that tests can see the simulated GPUs catch it.
#include <ATen/TensorOperators.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/ones.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

namespace {

int make(const std::string& mistake) {
  if (mistake == "pin_on_gpu_0") return at::ones({2}).pin_memory().is_pinned() ? 0 : 1;
  const at::Tensor host = at::ones({2, 2});
  const at::Tensor gpu = host.to("cuda:0");
  if (mistake == "wait") return (gpu * at::ones({}) + gpu.to("cuda:1").to("cuda:0")).sum().item<float>() == 8 ? 0 : 1;
  if (mistake == "host_and_gpu") gpu + host;
  if (mistake == "two_gpus") gpu + host.to("cuda:1");
  if (mistake == "read_pointer") return *gpu.data_ptr<float>() == 1 ? 0 : 1;
  if (mistake == "mixed_norm") at::layer_norm(gpu.to(at::kBFloat16), {2}, gpu[0], gpu[1]);
  if (mistake == "adam_layout")
    at::_fused_adamw_({gpu}, {gpu.t()}, {gpu}, {gpu}, {}, {gpu[0][0]}, 1.0, 0, 0, 0, 1, false, false);
  if (mistake == "cpu_operator") {
    std::vector<c10::IValue> stack{gpu, 2};
    c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_reorder_linear_weight", "").callBoxed(stack);
  }
  if (mistake == "late_fork") {
    int status = 0;
    if (::fork() == 0) gpu + gpu;
    ::wait(&status);
    return status == 0 ? 0 : 1;
  }
  return 0;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  try {
    return make(arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
