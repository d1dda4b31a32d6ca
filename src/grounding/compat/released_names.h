#pragma once

#include "ml/tensors/tensor_map.h"

namespace pathvg::compat {

/// Renames the tensors of a checkpoint of the released PathVG code to the names of our transcp model.
TensorMap from_released_names(const TensorMap& foreign);

/// Renames a transcp model's tensors for the released code, and adds zeros for those that it holds but never uses.
TensorMap to_released_names(const TensorMap& ours);

}  // namespace pathvg::compat
