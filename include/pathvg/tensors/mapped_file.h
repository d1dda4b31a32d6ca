#pragma once

#include <string_view>

#include "pathvg/core/files.h"
#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

/// The file's bytes as a uint8 tensor, mapped copy-on-write.
Tensor map_file(const fs::path& path);

/// The memory of a contiguous CPU tensor.
std::string_view bytes_of(const Tensor& tensor);

/// A stretch of a uint8 tensor as a flat tensor of `type`: a view, or a copy if it is not aligned.
Tensor typed_slice(const Tensor& bytes, size_t offset, size_t size, at::ScalarType type);

}  // namespace pathvg
