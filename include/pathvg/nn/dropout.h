#pragma once

#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

/// Zeroes a share `rate` of the values, and scales up the rest. On the CPU it stores no mask: both passes hash it from
/// one draw of the default generator.
Tensor drop_out(const Tensor& x, double rate);

}  // namespace pathvg
