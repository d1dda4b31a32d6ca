#pragma once

#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

/// Where the model looks for the text: a grid of shares that sum to at most 1. The rest goes to "nothing here".
struct HeatMap {
  Size cells;
  Box extent;                 ///< What the grid covers, in image pixels. It overhangs an image that is not square.
  std::vector<float> shares;  ///< Row by row.
};

struct Prediction {
  std::vector<ScoredBox> boxes;  ///< Best first, and at least one.
  HeatMap heat = {};             ///< From models that give a single box, their regression token's attention.
};

}  // namespace pathvg
