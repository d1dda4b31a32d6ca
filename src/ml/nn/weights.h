#pragma once

#include <torch/nn/module.h>

#include "ml/tensors/tensor_map.h"

namespace pathvg::nn {

/// Parameters and buffers by name. They are the module's own tensors, not copies.
TensorMap weights_of(const torch::nn::Module& module);

/// Copies each tensor of `from` into the tensor of `into` that has the same name. If any is missing, unknown or of
/// another shape, it changes nothing and refuses with their names.
void copy_weights(const TensorMap& from, const TensorMap& into);

}  // namespace pathvg::nn
