#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

namespace simulated_gpu {

/// The kernel of every operator that reads or writes data on a device. It refuses what CUDA would refuse.
void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack);

}  // namespace simulated_gpu
