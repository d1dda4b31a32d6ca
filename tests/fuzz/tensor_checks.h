#pragma once

#include <cstdlib>

#include "ml/tensors/tensor_map.h"

namespace pathvg {

/// LibTorch is not instrumented, so the first and last byte of each tensor are read here, where ASan sees it.
inline void touch_tensors(const TensorMap& tensors) {
  for (const auto& [name, tensor] : tensors) {
    if (tensor.numel() == 0) continue;
    int64_t last = 0;
    for (int64_t axis = 0; axis < tensor.dim(); ++axis) last += (tensor.size(axis) - 1) * tensor.stride(axis);
    const size_t bytes = (last + 1) * tensor.element_size();
    if (bytes + tensor.storage_offset() * tensor.element_size() > tensor.storage().nbytes()) std::abort();
    const auto* start = static_cast<const volatile char*>(tensor.const_data_ptr());
    [[maybe_unused]] const int sum = start[0] + start[bytes - 1];
  }
}

}  // namespace pathvg
