#pragma once

#include <cstdint>

#include "base/core/options.h"

namespace pathvg::encoders {

/// What stands between the two matrices of a block's feed-forward network.
enum class MlpKind : uint8_t {
  gelu,
  quick_gelu,  ///< CLIP's approximation, x sigmoid(1.702 x).
  swiglu,      ///< The first matrix's output is cut in two, and SiLU of the first half gates the second.
};

struct BlockOptions {
  int width = 768;
  int heads = 12;
  int feedforward = 3072;  ///< The rows of the first matrix. With SwiGLU, the second has half as many columns.
  MlpKind mlp = MlpKind::gelu;
  bool layer_scale = false;
  double epsilon = 1e-6;

  void declare(OptionSet& set);
  /// Refuses sizes that do not fit together.
  void check() const;
};

/// The architecture of a vision transformer. A checkpoint stores it under the declared names.
struct VitOptions {
  BlockOptions block;
  int depth = 12;
  int patch = 16;  ///< A patch's side in pixels.
  int grid = 14;   ///< The learned positions are for a square grid with this many patches a side.
  int registers = 0;
  bool antialias = false;   ///< Whether positions are antialiased when they are resampled to another grid.
  bool input_norm = false;  ///< CLIP normalises the tokens before the first block.
  int projection = 0;       ///< CLIP projects the class token to this width; 0 for no projection.

  void declare(OptionSet& set);
};

}  // namespace pathvg::encoders
