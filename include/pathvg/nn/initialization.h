#pragma once

#include <torch/nn/module.h>

#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

/// While it lives, this thread leaves new weights unset. Drawing weights that a checkpoint replaces takes a second.
class SkipInitialization {
 public:
  SkipInitialization();
  SkipInitialization(const SkipInitialization&) = delete;
  SkipInitialization& operator=(const SkipInitialization&) = delete;
  ~SkipInitialization();

 private:
  bool was_skipping_;
};

Tensor normal_weights(at::IntArrayRef shape, double deviation);
Tensor uniform_weights(at::IntArrayRef shape, double bound);

/// Starts each matrix of a module Xavier-uniform.
void initialize_matrices(const torch::nn::Module& module);

}  // namespace pathvg
