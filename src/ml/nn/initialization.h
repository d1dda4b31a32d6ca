#pragma once

#include <torch/nn/module.h>

#include "ml/device/runtime_scope.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::nn {

/// While it lives, the modules that this thread builds leave their weights uninitialised. Use it where a checkpoint
/// will replace them, since drawing random weights takes about a second.
class SkipInitialization {
 public:
  SkipInitialization();
  SkipInitialization(const SkipInitialization&) = delete;
  SkipInitialization& operator=(const SkipInitialization&) = delete;
  ~SkipInitialization();

 private:
  bool was_skipping_;
  device::GeneratorScope generator_{at::kCPU};  // LibTorch's own modules draw their weights regardless.
};

Tensor normal_weights(at::IntArrayRef shape, double deviation);
Tensor uniform_weights(at::IntArrayRef shape, double bound);

/// Gives every parameter with more than one axis Xavier-uniform values.
void initialize_matrices(const torch::nn::Module& module);

}  // namespace pathvg::nn
