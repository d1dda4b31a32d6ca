#pragma once

#include <vector>

#include "base/net/hub.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::encoders {

/// The tensors of all the files that Repository::weights gives, under the names that they have there.
TensorMap read_weight_files(const std::vector<fs::path>& files);

}  // namespace pathvg::encoders
