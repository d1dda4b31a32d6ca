#pragma once

#include "ml/tensors/tensor_map.h"

namespace pathvg::nn {

/// Zeroes a random fraction `rate` of the values, and scales up the rest. On the CPU it stores no mask: the forward and
/// backward passes both compute it by hashing one seed, which is drawn from the default generator.
Tensor drop_out(const Tensor& x, double rate);

}  // namespace pathvg::nn
