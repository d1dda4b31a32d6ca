#pragma once

#include <string_view>

#include "base/core/files.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::tensors {

/// Maps a file copy-on-write, and returns its bytes as a uint8 tensor.
Tensor map_file(const fs::path& path);

/// The memory of a contiguous CPU tensor.
std::string_view bytes_of(const Tensor& tensor);

/// Reads `size` bytes of a uint8 tensor as a flat tensor of `type`. The result is a view, or a copy if `offset` is not
/// aligned for the type.
Tensor typed_slice(const Tensor& bytes, size_t offset, size_t size, at::ScalarType type);

}  // namespace pathvg::tensors
