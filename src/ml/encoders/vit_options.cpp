#include "ml/encoders/vit_options.h"

#include "base/core/fail.h"

namespace pathvg::encoders {

void BlockOptions::declare(OptionSet& set) {
  set.add("width", &width, "").range(1, 4096);
  set.add("heads", &heads, "").range(1, 64);
  set.add("feedforward", &feedforward, "").range(1, 32768);
  set.add("mlp", &mlp, {"gelu", "quick_gelu", "swiglu"}, "");
  set.add("layer_scale", &layer_scale, "");
  set.add("epsilon", &epsilon, "").range(0, 1);
}

void BlockOptions::check() const {
  if (width % heads != 0) refuse("the encoder's width, {}, is no multiple of its {} heads", width, heads);
  if (mlp == MlpKind::swiglu && feedforward % 2 != 0) refuse("SwiGLU cannot halve {} channels", feedforward);
}

void VitOptions::declare(OptionSet& set) {
  block.declare(set);
  set.add("depth", &depth, "").range(1, 64);
  set.add("patch", &patch, "").range(1, 64);
  set.add("grid", &grid, "").range(1, 256);
  set.add("registers", &registers, "").range(0, 64);
  set.add("antialias", &antialias, "");
  set.add("input_norm", &input_norm, "");
  set.add("projection", &projection, "").range(0, 4096);
}

}  // namespace pathvg::encoders
