#pragma once

#include <map>

#include "support/files.h"

// Pretrained models for tests: folders in other libraries' layouts, with seeded weights, two blocks and a width of 16.

namespace pathvg {

using TensorShapes = std::map<std::string, std::vector<int64_t>>;

/// Writes a safetensors file. A tensor's values depend only on its name and its shape.
void write_seeded_weights(const fs::path& file, const TensorShapes& shapes);

/// The tensors of the model that write_tiny_dinov2 writes.
TensorShapes tiny_dinov2_shapes();

/// transformers' Dinov2, with two registers, layer scale and SwiGLU, for 32 pixels in patches of 8. Returns the folder.
std::string write_tiny_dinov2(const fs::path& folder);

/// transformers' CLIP for the same images, whose towers project to 8 numbers. Returns the folder. Its vocabulary has
/// the visible ASCII characters, and the word "gland".
std::string write_tiny_clip(const fs::path& folder);

}  // namespace pathvg
