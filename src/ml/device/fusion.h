#pragma once

#include "ml/tensors/tensor_map.h"

namespace pathvg::device {

/// The activation that follows a layer. Where the device can, it is applied in the layer's own pass over memory.
enum class Activation : uint8_t { none, relu, gelu };

Tensor activate(const Tensor& x, Activation activation);

struct Weights {
  Tensor weight;
  Tensor bias;  ///< May be undefined.
};

}  // namespace pathvg::device
