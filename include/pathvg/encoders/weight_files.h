#pragma once

#include <vector>

#include "pathvg/net/hub.h"
#include "pathvg/tensors/tensor_map.h"

namespace pathvg::encoders {

/// The tensors of all the files that Repository::weights gives, under the names that they have there.
TensorMap read_weight_files(const std::vector<fs::path>& files);

}  // namespace pathvg::encoders
