#pragma once

#include "base/core/files.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::tensors {

using Metadata = std::map<std::string, std::string>;

struct Safetensors {
  TensorMap tensors;
  Metadata metadata;
};

/// The tensors are views of a private mapping of the file, so only those that are used get read.
Safetensors read_safetensors(const fs::path& path);

/// Writes the file atomically. The tensors may be on any device.
void write_safetensors(const fs::path& path, const Safetensors& contents);

}  // namespace pathvg::tensors
