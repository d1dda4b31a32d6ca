#pragma once

#include "pathvg/core/files.h"
#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

struct Safetensors {
  TensorMap tensors;
  std::map<std::string, std::string> metadata;
};

/// The tensors are views of a private mapping of the file, so only those that are used get read.
Safetensors read_safetensors(const fs::path& path);

/// Atomic. The tensors may be on any device.
void write_safetensors(const fs::path& path, const Safetensors& contents);

}  // namespace pathvg
