#pragma once

#include <torch/nn/module.h>

#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

/// Parameters and buffers by name. They are the module's own tensors, not copies.
TensorMap weights_of(const torch::nn::Module& module);

/// Copies each tensor of `from` into its namesake. Refuses, naming them and changing nothing, those
/// that are missing, unknown or of another shape.
void copy_weights(const TensorMap& from, const TensorMap& into);

}  // namespace pathvg
