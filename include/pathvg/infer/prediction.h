#pragma once

#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

/// Where the model looks for the text: a probability for each grid position. They sum to at most 1; in a model with a
/// confidence, the sum is lower the likelier it is that the target is absent.
struct HeatMap {
  Size cells;                 ///< The number of grid positions across and down.
  Box extent;                 ///< What the grid covers, in image pixels. It overhangs an image that is not square.
  std::vector<float> shares;  ///< The probability of each grid position, row by row.
};

struct Prediction {
  std::vector<ScoredBox> boxes;  ///< Best first, and at least one, except from Predictor::find_all.
  HeatMap heat = {};             ///< For a model that gives a single box, this is its regression token's attention.
};

}  // namespace pathvg
