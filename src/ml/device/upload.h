#pragma once

#include <span>

#include "ml/tensors/tensor_map.h"

namespace pathvg::device {

/// Moves the tensors that are defined to a GPU, on a side stream, so that only the calling thread waits. On a CPU it
/// does nothing.
void upload(std::span<Tensor* const> tensors, at::Device device);

}  // namespace pathvg::device
